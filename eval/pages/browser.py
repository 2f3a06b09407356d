"""Just enough of the WebDriver protocol to open a local page in headless Chromium."""

from __future__ import annotations

import base64
import http.client
import json
import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

FLAGS = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--disable-dev-shm-usage",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--hide-scrollbars",
]


class Browser:
    def __init__(self, port: int, options: dict[str, Any]) -> None:
        self.port = port
        self.session = "/session"
        wanted = {"goog:chromeOptions": options, "goog:loggingPrefs": {"browser": "ALL"}}
        self.session += "/" + self.call("", {"capabilities": {"alwaysMatch": wanted}})["sessionId"]

    def call(self, path: str, body: dict[str, Any], method: str = "POST") -> Any:
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=180)
        try:
            connection.request(method, self.session + path, json.dumps(body), {"Content-Type": "application/json"})
            response = connection.getresponse()
            value = json.load(response)["value"]
        finally:
            connection.close()
        if response.status != 200:
            raise RuntimeError(f"chromedriver: {value['message']}")
        return value

    def devtools(self, command: str, **parameters: Any) -> Any:
        return self.call("/goog/cdp/execute", {"cmd": command, "params": parameters})

    def open(self, page: Path, scheme: str, width: int) -> None:
        self.devtools("Emulation.setEmulatedMedia", features=[{"name": "prefers-color-scheme", "value": scheme}])
        self.devtools("Emulation.setDeviceMetricsOverride", width=width, height=600, deviceScaleFactor=1, mobile=False)
        self.call("/url", {"url": page.resolve().as_uri()})

    def run(self, script: str) -> Any:
        return self.call("/execute/sync", {"script": script, "args": []})

    def console(self) -> list[str]:
        return [entry["message"] for entry in self.call("/se/log", {"type": "browser"})]

    def screenshot(self, file: Path) -> None:
        clip = self.devtools("Page.getLayoutMetrics")["cssContentSize"] | {"scale": 1}
        image = self.devtools("Page.captureScreenshot", clip=clip, captureBeyondViewport=True)
        file.write_bytes(base64.b64decode(image["data"]))


def find(*names: str) -> str:
    for name in names:
        if path := shutil.which(name):
            return path
    raise SystemExit(f"{names[0]} is not on PATH; on Debian, install chromium and chromium-driver")


@contextmanager
def chromium() -> Iterator[Browser]:
    program = find("chromium", "chromium-browser", "google-chrome")
    # Chromium does not start as root with its sandbox on.
    as_root = ["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []
    with (
        tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as profile,
        subprocess.Popen([find("chromedriver"), "--port=0"], stdout=subprocess.PIPE, text=True) as driver,
    ):
        try:
            ports = (re.search(r"successfully on port (\d+)", line) for line in driver.stdout or [])
            port = next(filter(None, ports), None)
            if port is None:
                raise SystemExit("chromedriver ended without opening a port")
            browser = Browser(
                int(port[1]), {"binary": program, "args": [*FLAGS, *as_root, f"--user-data-dir={profile}"]}
            )
            try:
                yield browser
            finally:
                browser.call("", {}, "DELETE")
        finally:
            driver.terminate()
