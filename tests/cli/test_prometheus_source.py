"""``--prometheus`` in place of files, against a stand-in on loopback."""

import json
import shlex
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlparse

import numpy as np
import pytest

ASKED = ["--horizon", "1h", "--above", 90, "--method", "persistence"]


class Disks(BaseHTTPRequestHandler):
    """The query is a count of disks, each of which fills from 0 to 96% every eight hours."""

    def do_GET(self):
        asked = {name: text for name, (text,) in parse_qs(urlparse(self.path).query).items()}
        step = int(asked["step"].removesuffix("ms")) / 1000
        times = np.arange(float(asked["start"]), float(asked["end"]) + 1, step).tolist()
        count = int(asked["query"]) if asked["query"].isdigit() else 0
        found = [
            {"metric": {"disk": str(k)}, "values": [[t, str((t / 300 + k) % 96)] for t in times]}
            for k in range(count)
        ]
        self.send_response(200)
        self.end_headers()
        answer = {"status": "success", "data": {"resultType": "matrix", "result": found}}
        self.wfile.write(json.dumps(answer).encode())

    def log_message(self, *_):
        pass


@pytest.fixture(scope="module")
def source():
    with ThreadingHTTPServer(("127.0.0.1", 0), Disks) as server:
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        address = f"http://me:secret@127.0.0.1:{server.server_port}"
        yield lambda count: ["--prometheus", address, "--query", count, "--history", "7D"]
        server.shutdown()


def test_one_series_is_inspected_fitted_and_forecast(source, cli, tmp_path):
    told = cli("inspect", *source(1), "--json").json
    assert "secret" not in told["command"]
    assert cli(*shlex.split(told["command"])[1:], "--method", "persistence").status == 0
    model = tmp_path / "disk.tailcast"
    fitted = cli("fit", *source(1), *ASKED, "--step", "10min", "--output", model, "--json").json
    assert (fitted["step"], fitted["horizon"]) == ("10 minutes", 6)
    assert cli("forecast", *source(1), "--model", model, "--json").json["age_seconds"] < 700


def test_several_series_are_a_fleet(source, cli, tmp_path):
    assert len(cli("forecast", *source(3), *ASKED, "--json").json) == 3
    assert cli("forecast", *source(3), *ASKED, "--unit", "m").status == 2
    assert cli("forecast", "a.csv", *source(3), *ASKED).status == 2
    assert cli("forecast", *ASKED).status == 2
    page = tmp_path / "disks.html"
    run = cli("backtest", *source(3), *ASKED, "--against", "static:80,linear:1h", "--report", page)
    assert "static:80" in run.out
    assert "secret" not in page.read_text("utf-8")


def test_a_line_foresees_a_filling_disk_by_the_whole_window(source, cli):
    told = cli("backtest", *source(1), *ASKED, "--against", "static:80,linear:1h", "--json").json
    _, static, linear = told["against"]
    assert (static["missed"], linear["missed"]) == (0, 0)
    assert (static["median_warning"], linear["median_warning"]) == ("P0DT0H50M0S", "P0DT1H0M0S")
