// A link's secret is in its fragment, which browsers send to no server, log or referrer.

import { call, checkSignIn } from "./api.js";
import { asSentence, byId, field, h, hint, put } from "./dom.js";
import { FieldError, form } from "./forms.js";

const show = (...children) => put(byId("step"), children);

/** Where the owner was going. Never another site, whoever wrote this page's address. */
function destination() {
  const next = new URLSearchParams(location.search).get("next");
  const link = h("a", { href: next });
  return next?.startsWith("/") && link.origin === location.origin ? link.href : null;
}

function goTo(address) {
  // A download leaves this page in sight.
  show(h("p", {}, "You are signed in."), h("a", { href: "/" }, "Go to the jobs"));
  location.replace(address);
}

async function signIn(secret) {
  const { page } = await call("POST", "/session", secret);
  if (page === "/") goTo(destination() ?? page);
  else location.replace(page);
}

function askForToken(reason) {
  const label = field("Owner's token", { type: "password", autocomplete: "current-password", required: true });
  async function submit() {
    try {
      await signIn(label.control.value);
    } catch (error) {
      throw [401, 413].includes(error.status) ? new FieldError(label.control, "This is not the owner's token") : error;
    }
  }
  show(
    reason && h("p", { class: "problem" }, reason),
    form("stack", submit, label, h("button", { class: "primary" }, "Sign in")),
    hint("Or run ", h("code", {}, "cgan link"), " on the service's machine, and open the link that it prints."),
    hint("Labellers and viewers: open the personal link that you were sent."),
  );
  label.control.focus();
}

async function followLink(secret) {
  try {
    await signIn(secret);
  } catch (error) {
    const isOwnersLink = /^\d+\./.test(secret); // Only those start with the time when they expire.
    if (error.passing) show(h("p", { class: "problem" }, asSentence(error.message)), h("button", { onclick: begin }, "Try again"));
    else if (isOwnersLink) askForToken("This sign-in link no longer works: each lasts an hour.");
    else show(h("h2", {}, "This link no longer works"), h("p", {}, "It has been revoked, or was not copied whole. Ask whoever sent it for a new one."));
  }
}

async function begin() {
  if (location.hash) return followLink(location.hash.slice(1));
  // A link on another site comes here even for an owner who is signed in: it is sent without the cookie.
  const canGoOn = destination() && (await checkSignIn().then(() => true, () => false));
  if (canGoOn) goTo(destination());
  else askForToken();
}

addEventListener("hashchange", begin);
begin();
