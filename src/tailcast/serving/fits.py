"""A rule's fitted models: which are due, fitting them in other processes, and keeping them."""

import hashlib
import time
from collections.abc import Iterator, Mapping
from concurrent.futures import Executor
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import loky

from tailcast._support.threads import cores
from tailcast.errors import TailcastError
from tailcast.fleet.dispatch import dask_executor, ignore_interrupts, in_words, run_jobs
from tailcast.fleet.parcel import Parcel
from tailcast.fleet.plan import Member
from tailcast.model.models import Models, load
from tailcast.serving.rules import Rule, Schedule
from tailcast.serving.tracking import Track

BATCH = 100  # series that are fitted, saved in one file and put to use together
_IDLE_SECONDS = 10  # after which a worker ends, even if the server was killed


@dataclass(frozen=True)
class Training:
    """A series' last good fit, and how the latest try went: when, and at which ``origin``."""

    model: Parcel | None = None
    fitted_at: float | None = None
    notices: str | None = None
    tried_at: float = 0.0
    origin: Any = None
    error: str | None = None


class Fits:
    """The models of one rule and question. In a ``folder``, each batch is a fleet's file.

    Its name holds a digest of the question and the time of the fit. ``error`` tells of one that
    could not be read or written.
    """

    def __init__(self, rule: Rule, folder: Path | None) -> None:
        self.key = self.key_of(rule)
        self.trainings: dict[str, Training] = {}
        self.error: str | None = None
        self._folder = folder and folder / "models" / _digest(rule.name)
        files = sorted(self._folder.glob(f"{self.key}-*.tailcast")) if self._folder else []
        for file in files:
            with suppress(TailcastError, ValueError):  # its series are then fitted again
                at = int(file.stem.partition("-")[2]) / 1000
                saved: Any = load(file)
                self.trainings |= {n: Training(Parcel(m), at, None, at) for n, m in saved.items()}

    @staticmethod
    def key_of(rule: Rule) -> str:
        """Return what tells apart rules that need other models. Levels do not."""
        plan = rule.plan
        options = plan.options and replace(plan.options, above=None, below=None)
        inputs = {option: dict(named) for option, named in plan.inputs.items()}
        return _digest(repr((options, inputs, plan.by, rule.sources)))

    def is_due(self, name: str, member: Member, track: Track | None, schedule: Schedule) -> bool:
        """A fit is due early at each origin where the target or an input is out of its range."""
        training = self.trainings.get(name)
        if member.fault or not member.options:
            return False
        if training is None:
            return True
        waited = time.time() - training.tried_at
        if training.error or not training.model:
            return waited >= schedule.every
        model = training.model.model
        if model.traits.one_level and model.question.level != member.options.level:
            return True
        if track and track.is_outside_range and track.answer.origin != training.origin:
            return True
        return waited >= schedule.refit

    def fit(self, due: Mapping[str, Member], executor: Executor, origins: dict[str, Any]) -> bool:
        """Fit some series. Return whether that changes any one's model or status."""
        rows = run_jobs((member.fit for member in due.values()), len(due), executor, None)
        return self.take(dict(zip(due, rows, strict=True)), origins)

    def take(self, rows: Mapping[str, Any], origins: Mapping[str, Any]) -> bool:
        """Keep what came of some series' fits."""
        now = round(time.time(), 3)
        is_changed = False
        for name, row in rows.items():
            last = self.trainings.get(name, Training())
            if row.get("error"):
                training = replace(last, tried_at=now, error=row["error"])
            else:
                training = Training(row["model"], now, row["notices"], now, origins.get(name))
            self.trainings[name] = training
            is_changed |= not (training.error and last.error)
        fitted: Any = {name: row["model"].model for name, row in rows.items() if "model" in row}
        if fitted and self._folder:
            self._save(self._folder, Models(fitted), now)
        return is_changed

    def _save(self, folder: Path, models: Models, now: float) -> None:
        """Write a batch, and remove the files of which no model is still in use."""
        times = {own.fitted_at for own in list(self.trainings.values()) if own.fitted_at}
        names = {at: f"{self.key}-{round(1000 * at)}.tailcast" for at in times}
        try:
            folder.mkdir(parents=True, exist_ok=True)
            models.save(folder / names[now])
            for file in {*folder.glob("*.tailcast")} - {folder / name for name in names.values()}:
                file.unlink()
            self.error = None
        except (TailcastError, OSError) as error:
            self.error = f"The models are not saved, so a restart fits again. {in_words(error)}"


def stand_in(member: Member) -> Member:
    """Return the member with the pretrained network, which needs no time to be fitted."""
    assert member.options
    alone: dict[str, Any] = dict.fromkeys(("covariates", "known_ahead", "forecasts"))
    options = replace(member.options, method="pretrained", **alone)
    member = replace(member, options=options, forecasts=None)
    return replace(member, model=member.fit()["model"])


@contextmanager
def workers(rule: Rule, count: int) -> Iterator[Executor]:
    """Yield other processes, so that no request waits for Python's lock while they fit."""
    with ExitStack() as stack:
        executor = stack.enter_context(dask_executor(rule.cluster, lambda _: None))
        yield executor or stack.enter_context(
            loky.ProcessPoolExecutor(
                min(cores(), count), timeout=_IDLE_SECONDS, initializer=ignore_interrupts
            )
        )


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:16]
