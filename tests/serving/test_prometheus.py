"""Against a real Prometheus on loopback; and against a stand-in, for what that will not do."""

import json
import shutil
import socket
import subprocess
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qs, urlparse

import numpy as np
import pytest

import tailcast as tc
from tailcast.reading.prometheus import TOKEN, RangeQuery, Unavailable
from tests.serving.gauges import events_of, gauges_of, refreshed

RULES = Path(__file__).parents[2] / "examples" / "alerts.yml"
HISTORY = 12_000  # seconds, one sample each: more than Prometheus gives at once


@contextmanager
def answering(answer):
    """Serve ``answer(request)``, a status and a text, and yield the host and port."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            status, text = answer(self)
            self.send_response(status)
            self.send_header("Content-Type", "text/plain; version=0.0.4")
            self.end_headers()
            self.wfile.write(text.encode())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.handle_error = lambda *_: None  # a client that gave up
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield f"127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def read(address, **options):
    query = RangeQuery(f"http://{address}", "x", 60, **options)
    try:
        return query.read()
    finally:
        query.close()


def test_warnings_nan_gaps_and_late_samples():
    asked, shift = [], [0]

    def answer(request):
        query = parse_qs(urlparse(request.path).query)
        if query["query"] != ["x"]:
            return 400, ""
        start, end = (int(float(query[name][0])) for name in ("start", "end"))
        asked.append((end - start) // 60 + 1)
        values = [[t, str(t + shift[0])] for t in range(start, end + 1, 60)]
        values[-1][1], values[-2][1] = "NaN", "+Inf"
        del values[-3]
        data = {"resultType": "matrix", "result": [{"metric": {"a": "b"}, "values": values}]}
        return 200, json.dumps({"status": "success", "infos": ["a hint"], "data": data})

    with answering(answer) as address, pytest.warns(tc.TailcastWarning) as told:
        query = RangeQuery(f"http://{address}", "x", 60, history="100min")
        query.read()
        shift[0] = 0.5
        series = query.read()['{a="b"}']
        query.close()
    assert any("a hint" in str(each.message) for each in told)
    assert len(series) == asked[0] == 100 and asked[1] <= 12
    departures = series - series.index.as_unit("s").asi8
    np.testing.assert_array_equal(departures.iloc[[0, -4, -3, -2, -1]], [0, 0.5, *[np.nan] * 3])


@pytest.mark.parametrize(
    ("status", "text", "message"),
    [
        (503, '{"status": "error", "errorType": "timeout", "error": "for SENT"}', "timeout"),
        (401, "SENT is wrong", TOKEN),
        (200, "<html>SENT</html>", "not as Prometheus does"),
        (200, '{"status": "success", "data": {"resultType": "matrix", "result": []}}', "no series"),
    ],
)
def test_failures_are_named_and_the_token_is_not(status, text, message, monkeypatch):
    monkeypatch.setenv(TOKEN, "sesame\n")
    sent = []

    def answer(request):
        sent.append(request.headers["Authorization"])
        return status, text.replace("SENT", sent[-1])

    with answering(answer) as address, pytest.raises(Unavailable, match=message) as failure:
        read(address)
    assert set(sent) == {"Bearer sesame"}
    assert "sesame" not in str(failure.value)


def test_a_time_out_and_a_password_in_the_address():
    with (
        answering(lambda _: time.sleep(0.5) or (200, "")) as address,
        pytest.raises(Unavailable, match=f"^http://{address} took over 0.1 s"),
    ):
        read(f"me:sesame@{address}", timeout=0.1)


def matrix(request, series, **extra):
    """Answer as Prometheus does, from each series' samples: a dict from times to values."""
    query = {name: own[0] for name, own in parse_qs(urlparse(request.path).query).items()}
    start, end = (int(float(query[name])) for name in ("start", "end"))
    result = []
    for pod, samples in series.items():
        values = []
        for now in range(start, end + 1, int(query["step"].removesuffix("ms")) // 1000):
            at = max((at for at in samples if now - 300 < at <= now), default=None)
            if at:
                values.append([now, str(at if "timestamp(" in query["query"] else samples[at])])
        if values:
            result.append({"metric": {"pod": pod, "team": "db"}, "values": values})
    data = {"resultType": "matrix", "result": result}
    return 200, json.dumps({"status": "success", "data": data, **extra})


def scrapes(seconds_ago, count=200):
    last = int(time.time()) - seconds_ago
    return {last - 15 * k: 50 + k % 7 for k in range(count)}


def test_a_long_table_with_labels_and_a_header_and_no_proxy(monkeypatch):
    tenants, proxied = [], []

    def answer(request):
        tenants.append(request.headers["X-Scope-OrgID"])
        return matrix(request, {"a": scrapes(0), "b": scrapes(0)})

    with answering(answer) as address, answering(lambda r: proxied.append(r)) as proxy:
        monkeypatch.setenv("HTTP_PROXY", f"http://{proxy}")
        monkeypatch.setenv("ALL_PROXY", f"socks5://{proxy}")
        for name in ("NO_PROXY", "no_proxy"):
            monkeypatch.delenv(name, raising=False)
        table = tc.read_prometheus(
            f"http://{address}", "x", history="30min", step="1min", headers={"X-Scope-OrgID": "us"}
        )
    assert list(table) == ["series", "pod", "team", "value"]
    assert table.groupby("series").size().to_dict() == {
        '{pod="a",team="db"}': 30,
        '{pod="b",team="db"}': 30,
    }
    assert (set(tenants), proxied, str(table.index.tz)) == ({"us"}, [], "UTC")


@pytest.mark.parametrize("sign", [{"warnings": ["a store is down"]}, {"isPartial": True}])
def test_a_partial_answer_is_read_again(sign):
    whole = scrapes(0, 2000)
    given = [{"a": dict(list(whole.items())[:21])}, sign]  # the last five minutes
    with answering(lambda request: matrix(request, given[0], **given[1])) as address:
        query = RangeQuery(f"http://{address}", "x", 300, history=90)
        with pytest.warns(tc.TailcastWarning):
            assert query.read().count().sum() in (1, 2)
        given[:] = {"a": whole}, {}
        assert query.read().count().sum() == 90
        query.close()


def test_a_repeated_sample_keeps_its_age_and_a_deleted_pod_ends():
    series = {"live": scrapes(0), "late": scrapes(132), "gone": scrapes(900)}
    with answering(lambda request: matrix(request, series)) as address:
        query = RangeQuery(f"http://{address}", "x", 15, history=150)
        assert len(query.read().columns) == 3
        table = query.read(is_live=True)
        query.close()
    late, live = table.columns
    assert (query.labels[late]["pod"], query.labels[live]["pod"]) == ("late", "live")
    assert query.sampled_at[late] == max(series["late"])
    assert 0 <= table[late].last_valid_index().timestamp() - max(series["late"]) < 15


def test_a_desk_keeps_labels_and_ages_and_ends_the_alarm_of_a_deleted_pod(desk_of):
    series = {"live": scrapes(0), "late": scrapes(132), "gone": scrapes(0)}
    with answering(lambda request: matrix(request, series)) as address:
        query = RangeQuery(f"http://{address}", "x", 15, history=150)
        asked = {"horizon": "3min", "above": 50, "method": "pretrained"}
        desk = desk_of(query, by="column", schedule={"max_age": "1h"}, **asked)
        assert gauges_of(desk, "alarm", "pod") == {"live": 1, "late": 1, "gone": 1}
        assert gauges_of(desk, "value_timestamp_seconds", "pod")["late"] == max(series["late"])
        series["gone"] = scrapes(700)
        refreshed(desk)
        query.close()
    assert gauges_of(desk, "stale", "pod") == {"live": 0, "late": 0}
    gone = [event["event"] for event in events_of(desk) if "gone" in event["series"]]
    assert gone == ["alarm_start", "alarm_end"]


@pytest.mark.parametrize(("kind", "may_pass"), [("422", False), ("execution", True)])
def test_a_query_that_victoriametrics_refuses_is_a_mistake(kind, may_pass):
    refusal = json.dumps({"status": "error", "errorType": kind, "error": "no"})
    with answering(lambda _: (422, refusal)) as address, pytest.raises(tc.TailcastError) as error:
        read(address)
    assert isinstance(error.value, Unavailable) == may_pass


needs_prometheus = pytest.mark.skipif(
    not all(map(shutil.which, ["prometheus", "promtool", "prometheus-alertmanager"])),
    reason="no prometheus, promtool or prometheus-alertmanager on PATH",
)


@contextmanager
def running(folder, *command):
    with subprocess.Popen(command, cwd=folder, stderr=subprocess.DEVNULL) as process:
        try:
            yield
        finally:
            process.terminate()


def free_address():
    with socket.create_server(("127.0.0.1", 0)) as free:
        return f"127.0.0.1:{free.getsockname()[1]}"


@needs_prometheus
def test_the_example_rules_pass_their_own_tests():
    subprocess.run(["promtool", "test", "rules", RULES.with_name("alerts_test.yml")], check=True)


@needs_prometheus
def test_two_rules_in_one_server_and_an_alert_routed_by_team(tmp_path, served, receiver, until):
    start = int(time.time()) - HISTORY
    steps = np.random.default_rng(0).normal(size=(3, HISTORY + 900))
    data, boot = 'disk{mount="/data",team="db"}', 'disk{mount="/boot",team="os"}'
    used = {data: (0.004 + 0.002 * steps[0]).cumsum(), boot: 40 + 0.1 * steps[1]}
    used[data] += 88 - used[data][HISTORY]  # it passes 90 in about eight minutes
    used['queue{level="low",team="web"}'] = 5 + steps[2]
    lines = [
        f"{name} {value} {start + second}\n"
        for name, values in used.items()
        for second, value in enumerate(values[:HISTORY])
    ]
    (tmp_path / "past").write_text("".join(lines) + "# EOF\n")
    backfill = ["promtool", "tsdb", "create-blocks-from", "openmetrics", "past", "data"]
    subprocess.run(backfill, cwd=tmp_path, check=True, capture_output=True)
    address, router = free_address(), free_address()
    prometheus = ["prometheus", f"--web.listen-address={address}", "--storage.tsdb.path=data"]
    prometheus += ["--config.file=prometheus.yml"]
    alertmanager = ["prometheus-alertmanager", f"--web.listen-address={router}"]
    alertmanager += ["--cluster.listen-address=", "--config.file=routes.yml", "--storage.path=am"]
    hook = f"http://127.0.0.1:{receiver.server_port}"
    routes = {
        "route": {"receiver": "all", "group_wait": "0s"}
        | {"routes": [{"matchers": ['team="db"'], "receiver": "db"}]},
        "receivers": [
            {"name": n, "webhook_configs": [{"url": f"{hook}/{n}"}]} for n in ("all", "db")
        ],
    }
    (tmp_path / "routes.yml").write_text(json.dumps(routes))
    query = "max by (mount, team) (disk)"
    shared = f'prometheus = "http://{address}"\nstep = "15s"\nhistory = "3h"\nevery = "1s"\n'
    (tmp_path / "desk.toml").write_text(
        f'[[rule]]\nname = "disk"\n{shared}query = "{query}"\nhorizon = ["15min", "30min"]\n'
        f'above = 90\n[[rule]]\nname = "queue"\n{shared}query = "max by (level, team) (queue)"\n'
        'horizon = "5min"\nabove = 50\nmethod = "persistence"\n'
    )

    def exported(_):
        now = int(time.time()) - start
        return 200, "".join(f"{name} {values[now]}\n" for name, values in used.items())

    def states():
        return [(row["rule"], row["state"]) for row in client.get("/chances.json").json()["series"]]

    live = [("disk", "at_risk"), ("disk", "calm"), ("queue", "calm")]
    with answering(exported) as exporter, running(tmp_path, *alertmanager):
        client = served("--config", tmp_path / "desk.toml")
        assert (client.get("/livez").status_code, client.get("/healthz").status_code) == (200, 503)
        targets = {"hosts": exporter, "tailcast": client.base_url.netloc.decode()}
        jobs = [
            {"job_name": name, "honor_labels": True, "static_configs": [{"targets": [target]}]}
            for name, target in targets.items()
        ]
        pace = {"scrape_interval": "1s", "evaluation_interval": "1s"}
        settings = {"global": pace, "rule_files": [str(RULES)], "scrape_configs": jobs}
        settings["alerting"] = {"alertmanagers": [{"static_configs": [{"targets": [router]}]}]}
        (tmp_path / "prometheus.yml").write_text(json.dumps(settings))
        with running(tmp_path, *prometheus):
            until(lambda: sorted(states()) == live)
            paged = RangeQuery(f"http://{address}", query, 1, history=HISTORY + 600)
            past = paged.read()['{mount="/boot",team="os"}'].dropna()
            paged.close()
            np.testing.assert_array_equal(past.iloc[:HISTORY], used[boot][:HISTORY])
            (message,) = until(lambda: receiver.messages, 90)
            (alert,) = message["alerts"]
            labels = [alert["labels"][name] for name in ("rule", "mount", "team", "level")]
            assert (message["path"], labels) == ("/db", ["disk", "/data", "db", "90"])
            metrics = client.get("/metrics")
            assert 'exported_level="low",team="web",rule="queue"' in metrics.text
            check = ["promtool", "check", "metrics"]
            lint = subprocess.run(check, input=metrics.content, capture_output=True).stderr
            assert set(lint.splitlines()) == {
                b'tailcast_outcome non-summary metrics should not have "quantile" label'
            }
            with pytest.raises(tc.TailcastError, match="parse error") as mistake:
                paged = RangeQuery(f"http://{address}", "max(", 60)
                paged.read()
            paged.close()
            assert not isinstance(mistake.value, Unavailable)
        until(lambda: [state for _, state in states()] == ["stale"] * 3, 30)
        assert client.get("/healthz").status_code == 503
        assert "tailcast_chance{" not in client.get("/metrics").text
        with running(tmp_path, *prometheus):
            until(lambda: sorted(states()) == live, 30)
