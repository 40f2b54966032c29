"""What a server said: every chance that it issued, and every event, in one SQLite file.

``PRAGMA user_version`` is the format's version. Users keep the file for years, so a change to
``_TABLES``, or to the meaning of what they hold, needs a new ``VERSION`` and a migration.
"""

import json
import os
import sqlite3
import threading
from collections import defaultdict, deque
from collections.abc import Iterable, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from tailcast._support.jsonable import as_json
from tailcast._support.types import Array
from tailcast.core.level import Level
from tailcast.errors import Remedy, TailcastError
from tailcast.model.alarms import Event
from tailcast.model.answer import Answer
from tailcast.series.times.durations import DAY
from tailcast.series.times.zones import zone_named

FILE = "ledger.sqlite"
VERSION = 1
_APPLICATION = 0x7461696C  # "tail"
_MOST_UNWRITTEN = 1_000_000  # answers that wait in memory for room on the disk
_TABLES = f"""
BEGIN;
CREATE TABLE questions (
    id INTEGER PRIMARY KEY, rule TEXT, series TEXT,
    asked TEXT,  -- JSON: the options of a fit, the tiers, the horizons and the clock
    UNIQUE (rule, series, asked)
);
CREATE TABLE answers (
    origin NUMERIC,  -- seconds since 1970, in UTC if the data have a zone; or the index's number
    question INTEGER,
    issued INTEGER,  -- milliseconds since 1970
    chances BLOB,  -- little-endian float64, by tier and then by horizon
    PRIMARY KEY (origin, question, issued)
) WITHOUT ROWID;
CREATE TABLE events (id INTEGER PRIMARY KEY, issued REAL, event TEXT);  -- seconds, and JSON
CREATE INDEX events_by_time ON events (issued);
CREATE TABLE standings (rule TEXT, series TEXT, standing TEXT, PRIMARY KEY (rule, series));
CREATE TABLE outbox (id TEXT PRIMARY KEY, address TEXT, message TEXT);  -- an address's digest
PRAGMA application_id = {_APPLICATION};
PRAGMA user_version = {VERSION};
COMMIT;
"""


def asked_of(answer: Answer, tiers: Sequence[tuple[str | None, Level]]) -> str:
    """Return what the chances of such answers are chances of, as the ledger keeps it."""
    question, schema = answer.question, answer.schema
    calendar = schema.axis.calendar
    options = {name: getattr(question, name) for name in ("outcome", "relative", "lead")}
    options |= question.rule(schema)
    if not schema.limits:
        options["target"] = schema.target
    if schema.axis.binning:
        options["step"] = calendar.step if calendar.kind == "count" else str(calendar.length(1))
    if schema.axis.absent_is_zero:
        options["record"] = "peaks"
    return as_json(
        {
            "options": options,
            "tiers": [[name, vars(question.as_meant(level))] for name, level in tiers],
            "horizons": [[horizon.name, horizon.steps] for horizon in answer.horizons],
            "zone": calendar.zone if calendar.kind == "dates" else None,
        }
    )


def origin_number(origin: Any) -> float:
    """Return an origin as the ledger keeps it."""
    if isinstance(origin, pd.Period):
        origin = origin.to_timestamp()
    if isinstance(origin, pd.Timedelta):
        return float(origin.total_seconds())
    return float(pd.Timestamp(origin).timestamp() if hasattr(origin, "tzinfo") else origin)


class Entry(NamedTuple):
    """One origin's chances, for the tiers and horizons of what was ``asked``."""

    series: str
    asked: str
    origin: float
    chances: bytes


class Ledger:
    """The ledger in a ``folder``, for one server to write. With none, events last until it ends.

    A full disk or a damaged file raises nothing, since warnings must still go out. ``error`` then
    says what is wrong, and what could not be written waits for the next ``commit``.
    """

    def __init__(self, folder: Path | None = None) -> None:
        self.folder = folder
        self.error: str | None = None
        self.lock = threading.RLock()  # hold it to keep several additions in one commit
        self._connection: sqlite3.Connection | None = None
        self._ids: dict[tuple[str, str, str], int] = {}
        self._answers: deque[tuple[str, int, Entry]] = deque(maxlen=_MOST_UNWRITTEN)
        self._events: list[tuple[float, str]] = []
        self._standings: dict[tuple[str, str], str | None] = {}
        self._outbox: dict[str, tuple[str, str] | None] = {}
        self._claim = _claimed(folder) if folder else None
        try:
            self._open()
        except (sqlite3.Error, OSError) as error:
            self._fail(error)

    def add(
        self,
        rule: str,
        issued: float,
        entries: Iterable[Entry] = (),
        events: Iterable[Event] = (),
        standings: Iterable[tuple[str, str | None]] = (),
    ) -> None:
        """Take in what a refresh said, and where each series stands. None forgets a series."""
        with self.lock:
            if self.folder:
                self._answers.extend((rule, round(1000 * issued), entry) for entry in entries)
                self._standings |= {(rule, series): standing for series, standing in standings}
            issued = round(issued, 6)  # as it is shown, so that it can be given back as ``since``
            self._events += [(issued, as_json({"rule": rule} | event)) for event in events]

    def post(self, key: str, letter: tuple[str, str] | None) -> None:
        """Put an address's digest and a message in the outbox; or with None, take them out."""
        with self.lock:
            self._outbox[key] = letter

    def commit(self) -> None:
        """Write all that was added, or none of it."""
        with self.lock:
            parts = (self._answers, self._events, self._standings, self._outbox)
            if not (any(parts) or self.error):
                return
            try:
                with self._open() as connection:
                    self._write(connection)
            except (sqlite3.Error, OSError, TailcastError) as error:
                self._fail(error)
                return
            self.error = None
            for part in parts:
                part.clear()

    def standings(self, rule: str) -> dict[str, str]:
        """Return where each of a rule's series last stood."""
        return dict(self._rows("SELECT series, standing FROM standings WHERE rule = ?", rule))

    def outbox(self) -> list[tuple[str, str, str]]:
        """Return the key, the address's digest and the text of each message, oldest first."""
        return self._rows("SELECT id, address, message FROM outbox ORDER BY id")

    def events(self, since: float, most: int) -> list[Event]:
        """Return the latest events that were issued after a time, newest first."""
        query = "SELECT issued, event FROM events WHERE issued > ? ORDER BY issued DESC, id DESC"
        with self.lock:
            rows = [row for row in self._events[::-1] if row[0] > since]
            rows += self._rows(f"{query} LIMIT ?", since, most)
        return [_event(*row) for row in rows[:most]]

    def close(self) -> None:
        with self.lock:
            self.commit()
            self._disconnect()
            if self._claim:
                self._claim.close()

    def _write(self, connection: sqlite3.Connection) -> None:
        answers = [
            (entry.origin, self._id_of(connection, rule, entry), issued, entry.chances)
            for rule, issued, entry in self._answers
        ]
        run = connection.executemany
        run("INSERT OR REPLACE INTO answers VALUES (?, ?, ?, ?)", answers)
        run("INSERT INTO events VALUES (NULL, ?, ?)", self._events)
        standings = self._standings.items()
        run("REPLACE INTO standings VALUES (?, ?, ?)", [(*k, own) for k, own in standings if own])
        forgotten = [key for key, own in standings if not own]
        run("DELETE FROM standings WHERE rule = ? AND series = ?", forgotten)
        letters = self._outbox.items()
        run("REPLACE INTO outbox VALUES (?, ?, ?)", [(key, *own) for key, own in letters if own])
        run("DELETE FROM outbox WHERE id = ?", [(key,) for key, own in letters if not own])

    def _id_of(self, connection: sqlite3.Connection, rule: str, entry: Entry) -> int:
        key = rule, entry.series, entry.asked
        if key not in self._ids:
            connection.execute("INSERT OR IGNORE INTO questions VALUES (NULL, ?, ?, ?)", key)
            query = "SELECT id FROM questions WHERE rule = ? AND series = ? AND asked = ?"
            (self._ids[key],) = connection.execute(query, key).fetchone()
        return self._ids[key]

    def _rows(self, query: str, *parameters: object) -> list[Any]:
        with self.lock:
            try:
                return self._open().execute(query, parameters).fetchall()
            except (sqlite3.Error, OSError, TailcastError) as error:
                self._fail(error)
                return []

    def _open(self) -> sqlite3.Connection:
        if self.folder and not (self.folder / FILE).exists():  # it was moved away
            self._disconnect()
        if self._connection is None:
            path = self.folder / FILE if self.folder else ":memory:"
            connection = self._connection = sqlite3.connect(path, 1, check_same_thread=False)
            if not connection.execute("SELECT count(*) FROM sqlite_master").fetchone()[0]:
                connection.execute("PRAGMA journal_mode = WAL")  # readers then delay no refresh
                connection.executescript(_TABLES)
            _check_format(connection, path)
        return self._connection

    def _fail(self, error: Exception) -> None:
        self._disconnect()
        advice = "Check that its disk has room, and can be written to"
        if type(error) is sqlite3.DatabaseError:
            advice = "It is damaged: move it aside, and a new one begins"
        self.error = (
            f"The ledger in {self.folder} cannot be kept ({error}). {advice}. Warnings still go "
            "out meanwhile."
        )

    def _disconnect(self) -> None:
        if self._connection:
            self._connection.close()
        self._connection = None
        self._ids = {}


def _claimed(folder: Path) -> sqlite3.Connection | None:
    """Return a lock on the folder, which ends with the process however that does."""
    with suppress(OSError):  # opening the ledger tells of that
        folder.mkdir(parents=True, exist_ok=True)
    if folder.is_file():
        raise TailcastError(f"{folder} is a file.", Remedy("Give a folder as {state}.", state=...))
    try:
        claim = sqlite3.connect(folder / "lock", 2, check_same_thread=False)
        return claim.executescript("PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE").connection
    except sqlite3.Error as error:
        if error.sqlite_errorcode != sqlite3.SQLITE_BUSY:
            return None
        raise TailcastError(
            f"Another server keeps its state in {folder}.",
            Remedy("Stop it, or give another {state}.", state=...),
        ) from error


def _check_format(connection: sqlite3.Connection, path: object) -> None:
    query = "SELECT * FROM pragma_application_id, pragma_user_version"
    application, version = connection.execute(query).fetchone()
    if application != _APPLICATION:
        raise sqlite3.DatabaseError("it is another program's database")
    if version > VERSION:
        raise TailcastError(
            f"The ledger {path} is of format {version}, which a later tailcast wrote. Upgrade."
        )


def _event(issued: float, text: str) -> Event:
    return {"issued": pd.Timestamp(round(1e6 * issued), unit="us", tz="UTC"), **json.loads(text)}


@dataclass(frozen=True, eq=False)
class Issued:
    """The chances that a series was given of one level over one horizon.

    Attributes
    ----------
    horizon
        Its name, as events give it.
    options
        The question, as arguments of ``tc.fit``. The horizon and other spans count steps.
    table
        By origin: the ``probability``, and when it was ``issued``, in UTC.
    """

    rule: str
    series: str
    tier: str | None
    level: Level
    horizon: str
    options: dict[str, Any]
    table: pd.DataFrame


def read_chances(
    folder: str | os.PathLike[str], start: Any = None, end: Any = None, *, revised: bool = False
) -> list[Issued]:
    """Return the chances in a server's ledger whose origins lie in a period, as ``.loc`` takes one.

    An origin is answered again after a correction or a refit. Only its first answer is given,
    unless the ``revised`` ones are asked for too.
    """
    query = "SELECT * FROM answers WHERE origin BETWEEN ? AND ?"
    rows = _read(folder, query, _seconds(start, -1), _seconds(end, 1))
    by_question = defaultdict(list)
    for row in rows:
        by_question[row[1]].append(row)
    found: dict[tuple[Any, ...], list[pd.DataFrame]] = defaultdict(list)
    for question, rule, series, text in _read(folder, "SELECT * FROM questions ORDER BY id"):
        if question not in by_question:
            continue
        asked = json.loads(text)
        origins, _, issued, chances = zip(*by_question[question], strict=True)
        index = _origins(np.array(origins), asked["zone"])
        when = pd.to_datetime(np.array(issued), unit="ms", utc=True)
        columns = iter(np.frombuffer(b"".join(chances), "<f8").reshape(len(index), -1).T)
        for tier, level in asked["tiers"]:
            for horizon, steps in asked["horizons"]:
                options = json.dumps(asked["options"] | {"horizon": steps})
                table = pd.DataFrame({"probability": next(columns), "issued": when}, index)
                key = rule, series, tier, Level(**level), horizon, options, asked["zone"]
                found[key].append(table)
    said = []
    for (rule, series, tier, level, horizon, options, _), tables in found.items():
        table = tables[0]
        if len(tables) > 1:  # other tiers were edited meanwhile
            table = pd.concat(tables).sort_values(["origin", "issued"])
        table = (table if revised else table[~table.index.duplicated()]).loc[start:end]
        if len(table):
            said.append(Issued(rule, series, tier, level, horizon, json.loads(options), table))
    return said


def read_events(folder: str | os.PathLike[str]) -> pd.DataFrame:
    """Return all the events in a server's ledger, oldest first.

    ``time`` is the origin at which an alarm changed, and ``told_at`` the last origin at hand when
    that was ``issued``. Both are on the data's clock.
    """
    events = [_event(*row) for row in _read(folder, "SELECT issued, event FROM events ORDER BY id")]
    for event in events:
        for key in ("time", "told_at"):
            if isinstance(event.get(key), str):
                event[key] = (pd.Timedelta if event[key][0] == "P" else pd.Timestamp)(event[key])
    first = ["issued", "rule", "series", "event", "time", "tier", "level", "side", "horizon"]
    table = pd.DataFrame(events)
    return table.reindex(columns=list(dict.fromkeys([*first, *table])))


def _read(folder: str | os.PathLike[str], query: str, *parameters: object) -> list[Any]:
    path = Path(folder).expanduser().absolute() / FILE
    if not path.is_file():
        raise TailcastError(
            f"There is no ledger in {folder}.",
            Remedy("Give the folder that the server has as its {state}.", state=...),
        )
    try:
        with closing(sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True)) as connection:
            _check_format(connection, path)
            return connection.execute(query, parameters).fetchall()
    except sqlite3.Error as error:
        raise TailcastError(f"Cannot read the ledger {path}: {error}.") from error


def _seconds(bound: Any, side: int) -> float:
    """Return a little beyond one end of a period, since zones differ."""
    if bound is None:
        return side * np.inf
    if isinstance(bound, int | float):
        return bound
    try:
        is_span = isinstance(bound, str) and side > 0
        instant = pd.Period(bound).end_time if is_span else pd.Timestamp(bound)
    except ValueError as error:
        raise TailcastError(f"{bound!r} is no date. Write it as 2024-02 or 2024-02-15.") from error
    return instant.timestamp() + 2 * side * DAY


def _origins(numbers: Array, zone: str | None) -> pd.Index:
    if zone is None:
        return pd.Index(numbers, name="origin")
    times = pd.DatetimeIndex(np.rint(numbers * 1e6).astype("datetime64[us]"), name="origin")
    return times.tz_localize("UTC").tz_convert(zone_named(zone)) if zone else times
