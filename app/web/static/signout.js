// The sign-out button. It leaves the page only once the service has ended the sign-in.

import { call } from "./api.js";
import { byId, put } from "./dom.js";

byId("sign-out").addEventListener("click", async () => {
  try {
    await call("DELETE", "/v1/session");
    location.assign("/signin");
  } catch (error) {
    put(byId("sign-out-problem"), `You are still signed in. ${error.message}`);
  }
});
