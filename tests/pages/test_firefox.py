"""The review page's storage in Firefox, which keeps it apart for each file."""

import json
import os
import shutil
import socket
import subprocess
import time
from contextlib import contextmanager
from itertools import count

import pytest
import reviewing
import subjects

import askance

FIREFOX = os.environ.get("FIREFOX") or shutil.which("firefox-esr") or shutil.which("firefox")
pytestmark = pytest.mark.skipif(FIREFOX is None, reason="Firefox is not installed")


def once_there(path):
    deadline = time.monotonic() + 60
    while not (path.exists() and path.stat().st_size):
        assert time.monotonic() < deadline, f"{path.name} never came"
        time.sleep(0.05)
    return path


@contextmanager
def firefox(profile):
    """Yield a function that sends a Marionette command. Playwright drives only its own build."""
    settings = {
        "marionette.port": 0,
        "network.dns.disabled": True,
        "browser.download.folderList": 2,
        "browser.download.dir": str(profile),
    }
    profile.mkdir(exist_ok=True)
    lines = (f"user_pref({json.dumps(name)}, {json.dumps(v)});" for name, v in settings.items())
    (profile / "user.js").write_text("\n".join(lines))
    (port := profile / "MarionetteActivePort").unlink(missing_ok=True)
    flags = ["--headless", "--marionette", "--offline", "--no-remote", "--profile", profile]
    process = subprocess.Popen([FIREFOX, *flags], env=os.environ | {"HOME": str(profile)})
    try:
        with socket.create_connection(("127.0.0.1", int(once_there(port).read_text())), 60) as link:
            replies, numbers = link.makefile("rb"), count()

            def receive():
                return json.loads(replies.read(int(b"".join(iter(lambda: replies.read(1), b":")))))

            def send(command, **parameters):
                message = json.dumps([0, next(numbers), command, parameters]).encode()
                link.sendall(b"%d:%s" % (len(message), message))
                *_, error, result = receive()
                assert error is None
                return (result or {}).get("value")

            receive()
            send("WebDriver:NewSession")
            yield send
            send("Marionette:Quit")
        process.wait(60)
    finally:
        process.kill()


def test_decisions_survive_a_restart_and_a_new_run_and_are_exported(tmp_path):
    def use(send, method, selector):
        (found,) = send("WebDriver:FindElement", using="css selector", value=selector).values()
        return send(f"WebDriver:{method}", id=found)

    table = subjects.write_csv(tmp_path / "data.csv", reviewing.texts())
    audit = reviewing.audit(table, tmp_path / "run")
    address, profile = (audit.out / "review.html").as_uri(), tmp_path / "profile"
    with firefox(profile) as send:
        send("WebDriver:Navigate", url=address)
        for button in ("#accept", "#keep", "#remove"):
            use(send, "ElementClick", button)
        send("WebDriver:Refresh")
        assert use(send, "GetElementText", "#progress") == "3 decided, of 12"
        assert use(send, "GetElementText", "#warning") == ""
    reviewing.audit(table, tmp_path / "run", overwrite=True)
    with firefox(profile) as send:
        send("WebDriver:Navigate", url=address)
        assert use(send, "GetElementText", "#progress") == "3 decided, of 12"
        use(send, "ElementClick", "#export")
        decisions = once_there(profile / "decisions.json")
    summary = askance.apply(table, decisions=decisions, out=tmp_path / "fixed").summary
    assert [summary[key] for key in ("relabelled", "confirmed", "removed")] == [1, 1, 1]
