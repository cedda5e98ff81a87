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


LAYOUT = r"""(() => {
  const faults = [], range = new Range(), page = document.documentElement.clientWidth;
  if (document.documentElement.scrollWidth > page) faults.push("the page is too wide");
  for (const table of document.querySelectorAll("table")) {
    if (table.offsetWidth > table.parentNode.offsetWidth + 1) faults.push("a table is too wide");
  }
  const texts = document.createTreeWalker(document.querySelector("main"), NodeFilter.SHOW_TEXT);
  while (texts.nextNode()) {
    const node = texts.currentNode, holder = node.parentElement;
    if (holder.closest("thead")?.checkVisibility() === false) continue;
    const room = (holder.closest("td, th") ?? document.body).getBoundingClientRect();
    for (const found of node.data.matchAll(/(?<![^\s(])-?\d[\d.]*(e-?\d+)?(?![^\s),.;])/g)) {
      range.setStart(node, found.index);
      range.setEnd(node, found.index + found[0].length);
      const boxes = [...range.getClientRects()].filter(box => box.width);
      if (!holder.checkVisibility() || boxes.length !== 1) faults.push(`${found[0]} is not whole`);
      else if (boxes[0].right > Math.min(room.right, page) + 1) faults.push(`${found[0]} is cut`);
    }
  }
  // A figure's smallest labels are 10.7 pixels high at its natural size.
  for (const image of document.images) {
    const size = (10.7 * image.width) / image.naturalWidth;
    if (image.checkVisibility() && !(size >= 7.4)) faults.push(`labels of ${size} px`);
  }
  return faults;
})()"""


def faults_of_layout(browser, page, width):
    """Numbers that are hidden, broken or cut, and figures too small to read. A4 is printed."""
    browser.open(page, width, "print" if width == A4 else "screen")
    browser.run("dispatchEvent(new Event('beforeprint'))")  # which unfolds every part
    return browser.run(LAYOUT)
