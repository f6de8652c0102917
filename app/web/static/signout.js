// Puts a sign-out button in the bar of an owner's page. It leaves only once the service has ended the sign-in.

import { call, isOwner } from "./api.js";
import { h } from "./dom.js";
import { form } from "./forms.js";

async function signOut() {
  try {
    await call("DELETE", "/v1/session");
  } catch (error) {
    throw new Error(`You are still signed in. ${error.message}`);
  }
  location.assign("/signin");
}

if (isOwner) document.querySelector("header.bar").append(form("row", signOut, h("button", { class: "quiet" }, "Sign out")));
