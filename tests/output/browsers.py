"""Headless browsers, driven through their own protocols on this machine alone."""

import base64
import json
import os
import socket
import subprocess
import time
from contextlib import contextmanager
from urllib.parse import urlencode

WIDTH, HEIGHT = 1280, 720
PATIENCE = 120  # seconds


class RefusedError(Exception):
    """The browser did not carry out a request."""


def until(condition, what):
    deadline = time.monotonic() + PATIENCE
    while not (found := condition()):
        assert time.monotonic() < deadline, what
        time.sleep(0.05)
    return found


class Browser:
    """One tab. A subclass gives `run`, `navigate` and `press`."""

    def __init__(self, connection, downloads):
        self.connection, self.downloads, self.received, self.requests = connection, downloads, b"", 0

    def receive(self):
        chunk = self.connection.recv(1 << 20)
        assert chunk, "the browser has gone"
        self.received += chunk

    def holds(self, condition):
        try:
            return self.run(f"document.readyState === 'complete' && Boolean({condition})")
        except RefusedError as error:  # a link may replace the page while it is asked
            if not any(word in str(error) for word in ("navigated", "unloaded", "context")):
                raise
            return False

    def wait(self, condition):
        until(lambda: self.holds(condition), condition)

    def open(self, page, **state):
        self.navigate("about:blank")
        self.wait("location.href === 'about:blank'")
        self.navigate(page.as_uri() + (f"#{urlencode(state)}" if state else ""))
        self.wait("document.querySelector('main *')")

    def reload(self):
        self.run("(document.querySelector('main').replaceChildren(), location.reload())")
        self.wait("document.querySelector('main *')")

    def back(self, heading):
        self.run("history.back()")
        self.wait(f"document.querySelector('#evidence h3')?.textContent === {json.dumps(heading)}")

    def each(self, selector, value):
        return self.run(f"[...document.querySelectorAll({json.dumps(selector)})].map((node) => {value})")

    def texts(self, selector):
        return self.each(selector, "node.textContent")

    def text(self, selector):
        (text,) = self.texts(selector)
        return text

    def panels(self):
        """What each panel of the evidence says that it shows."""
        return self.each("#evidence canvas", "node.ariaLabel")

    def act(self, selector, action):
        return self.run(f"document.querySelector({json.dumps(selector)}).{action}")

    def fill(self, selector, text):
        self.act(selector, f"value = {json.dumps(text)}")
        self.act(selector, "dispatchEvent(new Event('input', {bubbles: true}))")

    def download(self, selector):
        """The name and the bytes of the file that a button saves."""
        self.act(selector, "click()")

        def saved():
            files = list(self.downloads.iterdir())
            is_whole = len(files) == 1 and files[0].suffix in (".tsv", ".png") and files[0].stat().st_size
            return is_whole and files[0]

        path = until(saved, "no download")
        content = path.read_bytes()
        path.unlink()
        return path.name, content

    def coloured_pixels(self, selector):
        """Per canvas: pixels that are bluer than they are red, as data are and axes and shading are not."""
        return self.each(
            selector,
            """node.getContext("2d").getImageData(0, 0, node.width, node.height).data
            .filter((value, i, all) => i % 4 === 2 && value > all[i - 2] + 80).length""",
        )


class Chromium(Browser):
    """Through its debugging pipe. Any script error or blocked load fails the test."""

    def __init__(self, connection, downloads):
        super().__init__(connection, downloads)
        self.session = {}
        self.send("Browser.setDownloadBehavior", behavior="allow", downloadPath=str(downloads))
        target = self.send("Target.createTarget", url="about:blank")
        self.session = self.send("Target.attachToTarget", flatten=True, **target)
        self.send("Runtime.enable")
        self.send("Log.enable")
        size = {"width": WIDTH, "height": HEIGHT, "deviceScaleFactor": 1, "mobile": False}
        self.send("Emulation.setDeviceMetricsOverride", **size)

    def send(self, method, **params):
        self.requests += 1
        request = {"id": self.requests, "method": method, "params": params, **self.session}
        self.connection.sendall(json.dumps(request).encode() + b"\0")
        while True:
            while b"\0" not in self.received:
                self.receive()
            text, _, self.received = self.received.partition(b"\0")
            message = json.loads(text)
            assert message.get("method") != "Runtime.exceptionThrown", message
            assert message.get("params", {}).get("entry", {}).get("level") != "error", message
            if message.get("id") == self.requests:
                if "error" in message:
                    raise RefusedError(message["error"]["message"])
                return message["result"]

    def run(self, script):
        answer = self.send("Runtime.evaluate", expression=script, returnByValue=True, userGesture=True)
        assert "exceptionDetails" not in answer, answer
        return answer["result"].get("value")

    def navigate(self, url):
        self.send("Page.navigate", url=url)

    def press(self, key):
        code = {"windowsVirtualKeyCode": 9} if key == "Tab" else {}
        self.send("Input.dispatchKeyEvent", type="keyDown", key=key, **code)

    def click_at(self, selector, share):
        """`share` is of the element's width."""
        self.act(selector, "scrollIntoView()")
        box = self.act(selector, "getBoundingClientRect().toJSON()")
        point = {"x": box["left"] + share * box["width"], "y": box["top"] + box["height"] / 2}
        for kind in ("mousePressed", "mouseReleased"):
            self.send("Input.dispatchMouseEvent", type=kind, button="left", clickCount=1, **point)

    def printed(self):
        """A PDF on US Letter, which is shorter than A4."""
        return base64.b64decode(self.send("Page.printToPDF")["data"])


class Firefox(Browser):
    """Through Marionette, whose messages are JSON after their length and a colon."""

    def __init__(self, connection, downloads):
        super().__init__(connection, downloads)
        self.message()  # its greeting
        self.send("WebDriver:NewSession")
        self.send("WebDriver:SetWindowRect", width=WIDTH, height=HEIGHT)

    def message(self):
        while b":" not in self.received:
            self.receive()
        length, _, self.received = self.received.partition(b":")
        while len(self.received) < int(length):
            self.receive()
        text, self.received = self.received[: int(length)], self.received[int(length) :]
        return json.loads(text)

    def send(self, command, **params):
        self.requests += 1
        request = json.dumps([0, self.requests, command, params]).encode()
        self.connection.sendall(b"%d:%s" % (len(request), request))
        _, _, error, result = self.message()
        if error:
            raise RefusedError(error["message"])
        return result

    def run(self, script):
        return self.send("WebDriver:ExecuteScript", script=f"return ({script});", args=[])["value"]

    def navigate(self, url):
        self.send("WebDriver:Navigate", url=url)

    def press(self, key):
        value = {"ArrowDown": "\ue015", "Tab": "\ue004"}[key]
        strokes = [{"type": kind, "value": value} for kind in ("keyDown", "keyUp")]
        self.send("WebDriver:PerformActions", actions=[{"type": "key", "id": "keys", "actions": strokes}])

    def printed(self):
        return base64.b64decode(self.send("WebDriver:Print")["value"])


@contextmanager
def running(command, **streams):
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, **streams)
    try:
        yield
    finally:
        process.terminate()
        process.wait()


@contextmanager
def chromium(program, profile, downloads):
    options = [
        *("--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
        *("--disable-background-networking", "--disable-component-update", "--remote-debugging-pipe"),
        f"--user-data-dir={profile}",
        *(["--no-sandbox"] if os.geteuid() == 0 else []),
    ]
    ours, theirs = socket.socketpair()
    ours.settimeout(PATIENCE)
    # Chromium reads descriptor 3 and writes 4.
    command = ["sh", "-c", 'exec "$@" 3<&0 4<&0 </dev/null', "sh", program, *options]
    with running(command, stdin=theirs), ours:
        theirs.close()
        yield Chromium(ours, downloads)


@contextmanager
def firefox(program, profile, downloads):
    settings = {
        "marionette.port": 0,  # any free one, which it then writes into the profile
        "network.dns.disabled": True,
        "browser.download.folderList": 2,
        "browser.download.dir": str(downloads),
        "browser.download.alwaysOpenPanel": False,
    }
    lines = (f"user_pref({json.dumps(name)}, {json.dumps(value)});\n" for name, value in settings.items())
    (profile / "user.js").write_text("".join(lines))
    command = [program, "--headless", "--marionette", "--no-remote", "--profile", profile]
    with running(command, env={**os.environ, "HOME": str(profile)}):
        announced = profile / "MarionetteActivePort"
        port = until(lambda: announced.exists() and announced.read_text(), "Firefox did not start")
        with socket.create_connection(("127.0.0.1", int(port)), PATIENCE) as connection:
            yield Firefox(connection, downloads)
