// In English, like the rest of the page, and with the month's name, so that no reader takes it for the day.

export const moment = (time) => new Date(time).toLocaleString("en-GB", { dateStyle: "medium", timeStyle: "short" });
