// A link's secret is in its fragment, which browsers send to no server, log or referrer.

import { call } from "./api.js";
import { byId } from "./dom.js";

async function signIn(secret) {
  try {
    const { page } = await call("POST", "/session", secret);
    const next = new URLSearchParams(location.search).get("next") ?? "";
    location.replace(page === "/" && /^\/\w[\w/]*$/.test(next) ? next : page);
  } catch (error) {
    byId("problem").textContent = error.message;
    byId("form").hidden = false;
  }
}

function followLink() {
  if (location.hash) signIn(location.hash.slice(1));
  else byId("form").hidden = false;
}

byId("form").addEventListener("submit", (event) => {
  event.preventDefault();
  signIn(event.target.elements.secret.value);
});
addEventListener("hashchange", followLink);
followLink();
