// In English, like the rest of the page, and with the month's name, so that no reader takes it for the day.
// It names the reader's time zone, as reports give UTC.

const FORMAT = { day: "numeric", month: "short", year: "numeric", hour: "2-digit", minute: "2-digit", timeZoneName: "short" };

export const moment = (time) => new Date(time).toLocaleString("en-GB", FORMAT);
