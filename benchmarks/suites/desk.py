"""The duty desk: a refresh beside the loop by hand, a large fleet, the ledger, and the pages.

All but requests are timed in seconds of CPU. ``FLEET_SERIES`` sets the size of the fleet, and
the large one is ten times that.
"""

import gc
import multiprocessing
import pickle
import re
import subprocess
import sys
import tempfile
import time
import timeit
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing
from pathlib import Path

import httpx
import numpy as np
import pandas as pd

import tailcast as tc
from benchmarks import glue
from benchmarks.harness import duration
from benchmarks.suites.fleets import FEW, SERIES, TIERS, write
from tailcast.fleet.ledger import FILE, Entry, read_chances
from tailcast.fleet.parcel import Parcel
from tailcast.fleet.plan import Plan
from tailcast.serving.board import View
from tailcast.serving.desk import Desk, Settings
from tailcast.serving.metrics import exposition
from tailcast.serving.rules import Rule, Schedule

FITTED = 50  # models, of which each further series has a copy of its own
TURNS = 5
REQUESTS = {"/metrics": 200, "/chances.json": 20, "/": 20, "/series/g00000": 10}
HOURS = 8766


def rows() -> Iterator[dict[str, str]]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        table = write(folder / "gauges")
        fitted = tc.fleet.fit(sorted((folder / "gauges").iterdir())[:FITTED], horizon=12)
        fitted.save(folder / "fleet.tailcast")
        yield from _beside_the_loop(table, folder)
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as apart:
            yield apart.submit(_large, table, folder).result()
        yield from _a_year(table.iloc[:, :100], folder)
        yield _for_long(table.iloc[:, :3], folder)
        yield from _requests(sorted(map(str, (folder / "gauges").iterdir()))[:FEW])


def _desk(read: Callable[[], object], folder: Path, state: str, names: list[str], **plan) -> Desk:
    loads = (tc.load(folder / "fleet.tailcast").values() for _ in range(0, len(names), FITTED))
    own = _sharing_weights(model for models in loads for model in models)
    asked = Plan.of(model=tc.Models(dict(zip(names, own, strict=False))), above=TIERS, **plan)
    settings = Settings([Rule("rivers", read, asked, Schedule(60, 0, 2000))], state=folder / state)
    return Desk(lambda: settings)


def _sharing_weights(models: Iterator[tc.Model]) -> Iterator[tc.Model]:
    """As those do that a server fits."""
    return (pickle.loads(pickle.dumps(Parcel(model))).model for model in models)


def _refresh(desk: Desk) -> float:
    start = time.process_time()
    desk.schedulers["rivers"].refresh()
    exposition(desk.overview)
    seconds = time.process_time() - start
    assert not desk.overview.health()["stale"]
    return seconds


def _beside_the_loop(table: pd.DataFrame, folder: Path) -> Iterator[dict[str, str]]:
    """At each turn, so many of the series gain a row. The loop answers for them all."""
    first = table.iloc[:, :1].set_axis(["flow"], axis=1)
    outcomes = glue.highest(first.flow, 12)
    boosters = glue.train(glue.features(first), [outcomes > level for level in TIERS])
    files, names = folder / "gauges", list(table)
    for source in ("a table", "files"):
        shown = [table]
        if source == "files":
            desk = _desk(lambda: files, folder, source, names)
        else:
            desk = _desk(shown.pop, folder, source, names, by="column")
        grown = table
        with closing(desk):
            for news, share in (("every series", 1), ("one series in five", 0.2), ("none", 0)):
                ours, theirs = [], []
                for _ in range(TURNS):
                    grown = _grown(grown, share, files if source == "files" else None)
                    shown.append(grown)
                    ours.append(_refresh(desk))
                    tables = {name: grown[name].to_frame("flow") for name in names[:FITTED]}
                    start = time.process_time()
                    for name, own in tables.items():
                        if source == "files":
                            own = pd.read_csv(files / f"{name}.csv", index_col=0, parse_dates=True)
                        glue.latest(boosters, own)
                    theirs.append((time.process_time() - start) * SERIES / FITTED)
                ratio = np.median(np.divide(theirs, ours))
                job = f"A refresh from {source}: {news} has a new row"
                yield _row(job, SERIES, np.median(ours), ratio=f"{ratio:.1f}×")


def _grown(table: pd.DataFrame, share: float, files: Path | None = None) -> pd.DataFrame:
    """Return the table with a row more, which this share of the series fill; and add to files."""
    if not share:
        return table.copy()
    at, count = table.index[-1] + pd.Timedelta("1h"), round(share * table.shape[1])
    steps = np.random.default_rng(len(table)).normal(0, 0.2, count)
    row = (table.iloc[-1, :count] ** 0.95 * np.exp(steps)).round(3)
    for name, value in row.items() if files else ():
        with (files / f"{name}.csv").open("a") as file:
            file.write(f"{at},{value}\n")
    index = table.index.append(pd.DatetimeIndex([at], name="time"))
    values = np.vstack([table, row.reindex(table.columns)])
    return pd.DataFrame(values, index, table.columns, copy=False)


def _large(table: pd.DataFrame, folder: Path) -> dict[str, str]:
    names = [f"g{k:05}" for k in range(10 * SERIES)]
    shown = pd.DataFrame(np.tile(table, 10), table.index, names, copy=False)
    with closing(_desk(lambda: shown, folder, "large", names, by="column")) as desk:
        gc.freeze()  # as the server does
        first, seconds = desk.overview.snapshots[0].seconds, []
        for _ in range(3):
            shown = _grown(shown, 1)
            seconds.append(_refresh(desk))
    note = f"{_bytes('VmHWM') / 1e9:.2f} GB at most; the first takes {duration(first)}"
    return _row(
        "A refresh from a table: every series has a new row", len(names), max(seconds), note
    )


def _for_long(table: pd.DataFrame, folder: Path) -> dict[str, str]:
    """Refresh a thousand times, each with a new row."""
    seconds, sizes = 0.0, []
    with closing(_desk(lambda: table, folder, "long", list(table), by="column")) as desk:
        for _ in range(1000):
            table = _grown(table, 1)
            seconds += _refresh(desk)
            sizes.append(_bytes("VmRSS"))
    note = f"memory changes by {(sizes[-1] - sizes[200]) / 1e6:+.1f} MB after the 200th"
    return _row("1,000 refreshes", table.shape[1], seconds, note)


def _least(work: Callable[[], object], repeats: int) -> float:
    return min(timeit.repeat(work, timer=time.process_time, repeat=repeats, number=1))


def _bytes(kind: str) -> int:
    return 1024 * int(re.search(rf"{kind}:\s*(\d+)", Path("/proc/self/status").read_text())[1])


def _a_year(table: pd.DataFrame, folder: Path) -> Iterator[dict[str, str]]:
    """Fill a ledger with hourly chances, and an event a series and day."""
    with closing(_desk(lambda: table, folder, "year", list(table), by="column")) as desk:

        def pages() -> None:
            view = View(desk.overview, desk.settings)
            view.board()
            view.events(desk.ledger.events(0, 500), True)

        statuses, random = desk.overview.ranked, np.random.default_rng(0)
        event = {"event": "alarm_end", "time": table.index[0], "tier": None, "level": 2}
        event |= {"side": "above", "horizon": "12"}
        events = [event | {"series": own.name} for own in statuses]
        desk.ledger.add("rivers", time.time(), events=5 * events)
        desk.ledger.commit()
        before = _least(pages, 5)
        for hour in range(HOURS):
            at = time.time() - 3600 * (HOURS - hour)
            said = [
                Entry(s.name, s.track.asked, at // 3600 * 3600, random.bytes(24)) for s in statuses
            ]
            desk.ledger.add("rivers", at, said, events if hour % 24 == 0 else ())
            if hour % 24 == 0:
                desk.ledger.commit()
        desk.ledger.commit()
        note = f"{duration(before)} with a new ledger"
        yield _row("The board and the events, after a year", len(statuses), _least(pages, 5), note)
    size = (folder / "year" / FILE).stat().st_size / len(statuses)
    note = f"{size / 1e6:.2f} MB a series, of three hourly chances and a daily event"
    seconds = _least(lambda: read_chances(folder / "year"), 1)
    yield _row("Reading a year's ledger", len(statuses), seconds, note)


def _requests(files: list[str]) -> Iterator[dict[str, str]]:
    """Time the pages of a server that never stops refitting, and refreshes meanwhile."""
    command = [sys.executable, "-m", "tailcast", "serve", *files, "--port=0", "--horizon=12h"]
    command += [*(f"--above={level}" for level in TIERS), "--every=2s", "--refit=1s"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL, "text": True}
    with subprocess.Popen([*command, "--max-age=1Y"], **pipes) as server:
        try:
            address = server.stdout.readline().split()[-1]
            with httpx.Client(base_url=address, trust_env=False, timeout=60) as client:
                time.sleep(2)
                for path, count in REQUESTS.items():
                    seconds = []
                    for _ in range(count):
                        seconds.append(client.get(path).raise_for_status().elapsed.total_seconds())
                        time.sleep(0.02)
                    note = f"the median; the slowest of {count} is {duration(max(seconds))}"
                    yield _row(f"`{path}` during refits", len(files), np.median(seconds), note)
        finally:
            server.terminate()


def _row(job: str, count: int, seconds: float, note: str = "", ratio: str = "") -> dict[str, str]:
    return {
        "Job": job,
        "Series": f"{count:,}",
        "Time": duration(seconds),
        "Ratio": ratio,
        "Note": note,
    }
