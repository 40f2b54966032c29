import subprocess
import sys
import time
from contextlib import ExitStack

import pytest

httpx = pytest.importorskip("httpx")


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
            time.sleep(0.2)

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

            address = process.stdout.readline().split()[-1]
            return stack.enter_context(httpx.Client(base_url=address, timeout=120, trust_env=False))

        yield start
