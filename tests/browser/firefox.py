"""Drives an installed Firefox over WebDriver BiDi. Playwright sends commands that the ESR lacks."""

import itertools
import json
import shutil
import subprocess
from contextlib import closing, contextmanager

import websocket

from tests.programs import free_port, missing
from tests.service.live import eventually

QUIET = {
    "app.normandy.enabled": False,
    "app.update.auto": False,
    "app.update.disabledForTesting": True,
    "browser.region.network.url": "",
    "browser.safebrowsing.downloads.enabled": False,
    "browser.safebrowsing.malware.enabled": False,
    "browser.safebrowsing.phishing.enabled": False,
    "datareporting.healthreport.uploadEnabled": False,
    "datareporting.policy.dataSubmissionEnabled": False,
    "dom.push.connection.enabled": False,
    "extensions.systemAddon.update.enabled": False,
    "extensions.update.enabled": False,
    "media.gmp-manager.updateEnabled": False,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "network.trr.mode": 5,  # No DNS over HTTPS.
    "services.settings.server": "data:,#remote-settings-dummy/v1",
    "toolkit.telemetry.enabled": False,
}


@contextmanager
def firefox_tab(profile):
    """In a fresh profile, made in that empty folder."""
    program = shutil.which("firefox-esr") or shutil.which("firefox") or missing("Firefox")
    preferences = [
        f"user_pref({json.dumps(name)}, {json.dumps(value)});" for name, value in QUIET.items()
    ]
    (profile / "user.js").write_text("\n".join(preferences))
    port = free_port()
    options = [
        "--headless",
        "--no-remote",
        "--profile",
        profile,
        "--remote-debugging-port",
        str(port),
    ]
    with subprocess.Popen([program, *options, "about:blank"]) as process:
        try:
            eventually((profile / "WebDriverBiDiServer.json").exists)
            address = f"ws://127.0.0.1:{port}/session"
            with closing(
                websocket.create_connection(address, timeout=90, suppress_origin=True)
            ) as socket:
                yield Tab(socket)
        finally:
            process.terminate()


class Tab:
    def __init__(self, socket):
        self._socket, self._ids = socket, itertools.count(1)
        self.script_errors = []
        self._send("session.new", capabilities={})
        self._send("session.subscribe", events=["log.entryAdded"])
        self._context = self._send("browsingContext.create", type="tab")["context"]

    def _send(self, method, **params):
        command = next(self._ids)
        self._socket.send(json.dumps({"id": command, "method": method, "params": params}))
        while (message := json.loads(self._socket.recv())).get("id") != command:
            if message["params"]["type"] == "javascript":
                self.script_errors.append(message["params"]["text"])
        assert message["type"] == "success", message
        return message["result"]

    def open(self, url):
        self._send("browsingContext.navigate", context=self._context, url=url, wait="none")

    def reload(self):
        self._send("browsingContext.reload", context=self._context, wait="complete")

    def resize(self, width, height):
        viewport = {"width": width, "height": height}
        self._send("browsingContext.setViewport", context=self._context, viewport=viewport)

    def set_offline(self, offline):
        conditions = {"type": "offline"} if offline else None
        self._send(
            "emulation.setNetworkConditions", contexts=[self._context], networkConditions=conditions
        )

    def address(self):
        return self._send("browsingContext.getTree", root=self._context)["contexts"][0]["url"]

    def evaluate(self, expression):
        reply = self._send(
            "script.evaluate",
            expression=f"JSON.stringify(({expression}) ?? null)",
            target={"context": self._context},
            awaitPromise=False,
        )
        assert reply["type"] == "success", reply
        return json.loads(reply["result"]["value"])

    def text(self, selector):
        """Empty if nothing matches."""
        return self.evaluate(f"document.querySelector({json.dumps(selector)})?.innerText") or ""

    def click(self, selector):
        box = self.evaluate(
            f"document.querySelector({json.dumps(selector)}).getBoundingClientRect()"
        )
        middle = {"x": int(box["x"] + box["width"] / 2), "y": int(box["y"] + box["height"] / 2)}
        presses = [{"type": step, "button": 0} for step in ("pointerDown", "pointerUp")]
        self._act("pointer", [{"type": "pointerMove", **middle}, *presses])

    def press(self, key):
        self._act("key", [{"type": step, "value": key} for step in ("keyDown", "keyUp")])

    def _act(self, device, actions):
        source = {"type": device, "id": device, "actions": actions}
        self._send("input.performActions", context=self._context, actions=[source])
