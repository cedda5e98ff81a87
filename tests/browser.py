"""Drives Chromium by its DevTools protocol, over a pair of pipes."""

import json
import os
import subprocess

FLAGS = (
    "--headless --remote-debugging-pipe --disable-gpu --disable-quic --no-first-run --disable-sync "
    "--disable-background-networking --disable-component-update --disable-extensions"
)
A4 = 703
"""The width in pixels of a sheet of A4, less the page's margins."""


class Browser:
    def __init__(self, program, folder):
        flags = [*FLAGS.split(), f"--user-data-dir={folder}"]
        flags += ["--no-sandbox"] * (os.geteuid() == 0)
        # Chromium listens on descriptor 3, and answers on 4.
        command = ["sh", "-c", 'exec "$@" 3<&0 4>&1 >/dev/null 2>&1', "sh", program, *flags]
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.unread, self.events, self.session = b"", [], {}
        target = self.send("Target.createTarget", url="about:blank")
        self.session = self.send("Target.attachToTarget", flatten=True, **target)
        self.send("Page.enable")
        self.send("Runtime.enable")

    def close(self):
        self.session = {}
        self.send("Browser.close")
        self.process.communicate(timeout=30)

    def send(self, method, **params):
        message = {"id": 1, "method": method, "params": params, **self.session}
        self.process.stdin.write(json.dumps(message).encode() + b"\0")
        self.process.stdin.flush()
        while "id" not in (answer := self._read()):
            pass
        assert "error" not in answer, answer
        return answer["result"]

    def _read(self):
        while b"\0" not in self.unread:
            more = self.process.stdout.read1(1 << 20)
            assert more, "the browser has ended"
            self.unread += more
        text, _, self.unread = self.unread.partition(b"\0")
        message = json.loads(text)
        self.events.append(message.get("method"))
        return message

    def open(self, path, width=1100, media="screen"):
        size = {"width": width, "height": 800, "deviceScaleFactor": 1, "mobile": False}
        self.send("Emulation.setDeviceMetricsOverride", **size)
        self.send("Emulation.setScrollbarsHidden", hidden=True)
        self.send("Emulation.setEmulatedMedia", media=media)
        self.events.clear()
        self.send("Page.navigate", url=path.as_uri())
        while "Page.loadEventFired" not in self.events:
            self._read()

    def run(self, script):
        """The value of a script. No script of the page's own may have failed."""
        answer = self.send(
            "Runtime.evaluate", expression=script, returnByValue=True, awaitPromise=True
        )
        assert "exceptionDetails" not in answer, answer["exceptionDetails"]
        assert "Runtime.exceptionThrown" not in self.events
        return answer["result"].get("value")
