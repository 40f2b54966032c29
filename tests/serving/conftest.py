import json
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

httpx = pytest.importorskip("httpx")
pytest.importorskip("apprise")


@pytest.fixture(autouse=True)
def no_addresses_of_the_user(monkeypatch):
    monkeypatch.delenv("TAILCAST_NOTIFY", raising=False)


@pytest.fixture
def desk_of():
    """Make a desk of one rule, whose threads the test stands in for. Its series are fitted."""
    from tailcast.fleet.plan import Plan
    from tailcast.serving.desk import Desk, Settings
    from tailcast.serving.rules import Rule, Schedule

    with ExitStack() as stack:
        executor = stack.enter_context(ThreadPoolExecutor(1))

        def make(read, *, state=None, notify=(), is_fitted=True, schedule=None, **asked):
            quick = {} if "model" in asked else {"horizon": "6h", "method": "persistence"}
            plan = Plan.of(**{"above": 13} | quick | asked)
            schedule = Schedule(**{"every": 0, "refit": 3600} | (schedule or {}))
            settings = Settings([Rule("rivers", read, plan, schedule)], notify, state=state)
            desk = stack.enter_context(closing(Desk(lambda: settings, executor=executor)))
            if is_fitted and plan.options:
                desk.schedulers["rivers"].refit()
                desk.schedulers["rivers"].refresh()
            return desk

        yield make


@pytest.fixture
def receiver():
    """A webhook on loopback, with its ``url`` and ``messages``. While ``is_down``, it refuses."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            message = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            is_down = server.is_down
            if not is_down:
                server.messages.append(message | {"path": self.path})
            self.send_response(503 if is_down else 200)
            self.end_headers()

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.handle_error = lambda *_: None  # a sender that was killed
        server.messages, server.is_down = [], False
        server.url = f"json://127.0.0.1:{server.server_port}/sesame"
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def until():
    """Wait for a function to give something true, and return that."""

    def wait(function, seconds=240):  # the first fit may have to compile
        end = time.monotonic() + seconds
        while True:
            try:
                if result := function():
                    return result
            except httpx.TransportError:
                pass
            assert time.monotonic() < end, "It never happened."
            time.sleep(0.05)

    return wait


@pytest.fixture
def served():
    """Start ``tailcast serve`` on a free port, and return a client. It must end cleanly."""
    with ExitStack() as stack:

        def start(*arguments):
            command = [sys.executable, "-m", "tailcast", "serve", "--port=0", *map(str, arguments)]
            pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
            process = stack.enter_context(subprocess.Popen(command, **pipes))

            @stack.callback
            def stop():
                process.terminate()
                told = process.communicate(timeout=30)[1]
                assert process.returncode == 0 and "Traceback" not in told, told
                assert "sesame" not in told

            address = process.stdout.readline().rpartition(" ")[2].strip()
            client = httpx.Client(base_url=address, timeout=120, trust_env=False)
            client.process = process
            return stack.enter_context(client)

        yield start
