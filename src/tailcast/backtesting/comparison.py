"""``tc.compare``, and its table as a person reads it."""

import html
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from tailcast._support import checks
from tailcast._support.types import Array
from tailcast._support.words import counted, printable, with_interval, wrapped
from tailcast.backtesting.result import Backtest
from tailcast.backtesting.trial import Trial, chances
from tailcast.backtesting.walk import decided_at, divided, walk, with_method
from tailcast.core.labels import outcomes
from tailcast.core.level import Level
from tailcast.core.protocols import Method, traits_of
from tailcast.core.registry import labelled
from tailcast.errors import Remedy, TailcastError, notify
from tailcast.methods import registry
from tailcast.model.fitting import FitOptions, Task
from tailcast.scores.bootstrap import Bootstrap
from tailcast.scores.cases import estimate, why_no_verdict
from tailcast.scores.proper import brier_losses, log_losses, ratio
from tailcast.scores.ranking import auc
from tailcast.scores.rule import AlarmRule
from tailcast.scores.skill import resampled_skill
from tailcast.scores.value import cost_ratio_of, resampled_value

METHODS = (registry.DEFAULT, "persistence", "climatology")
DIFFERENCES = {
    "brier_skill": "difference",
    "log_skill": "log_difference",
    "value": "value_difference",
}
_SAME = 1e-6  # relative: outcomes that differ by less were only stored differently
_COUNTS = ["origins", "events", "episodes"]


def compare(
    data: Any,
    *,
    horizon: int | str | None = None,
    above: float | None = None,
    below: float | None = None,
    methods: Sequence[str | Method] | Mapping[str, str | Method] = METHODS,
    cost: float | None = None,
    loss: float | None = None,
    blocks: int | None = None,
    share: float | None = None,
    decide_at: Any = None,
    start: Any = None,
    end: Any = None,
    **options: Any,
) -> "SkillComparison":
    """Backtest several methods, and score them on the origins that all of them answered.

    Parameters
    ----------
    data
        As for ``tc.backtest``. Or a dict from names to finished results of ``tc.backtest`` and
        ``tc.verify``, all of one question; then give only a level and any costs.
    methods
        Names or objects, or a dict of them to choose the rows' labels. A method is handed
        ``covariates``, ``known_ahead`` and ``forecasts`` only if it takes them, with a notice.
    cost, loss
        If given, each method's alarm is valued too.
    horizon, above, below, blocks, share, decide_at, start, end, **options
        As for ``tc.backtest``.

    Returns
    -------
    A DataFrame with one row a method. ``difference`` is its Brier skill minus that of the first
    method, and likewise ``log_difference`` and ``value_difference``. ``margin``, which decides the
    verdict, is the share by which the better of the two has the lower Brier score; it is negative
    if that is the first. These intervals are paired. The first is the yardstick, not the best:
    a winner picked on the same data would look better than it is.
    """
    named = labelled(methods, registry.resolve, lambda method: traits_of(method).name)
    cost_ratio = None if cost is None and loss is None else cost_ratio_of(cost, loss)
    if isinstance(data, Mapping) and any(isinstance(own, Backtest) for own in data.values()):
        settled = horizon, blocks, share, decide_at, start, end, *options.values()
        if methods is not METHODS or any(option is not None for option in settled):
            raise TailcastError(
                "Finished backtests take only a level and costs. Leave the rest out."
            )
        return _of_backtests(data, above, below, cost_ratio)
    if "method" in options:
        raise TailcastError(
            "compare takes a list of methods.",
            Remedy("Give {methods}.", methods=[options["method"]]),
        )
    checks.keywords(options, FitOptions, compare)
    # The default method takes every kind of column, so it stands in while the data are prepared.
    task = FitOptions.of(horizon=horizon, above=above, below=below, **options).task(data)
    if task.horizons.is_list:
        raise TailcastError(f"compare takes one horizon, not {horizon}. Compare at each in turn.")
    task, starts = divided(decided_at(task, decide_at), blocks, share, start, end)
    level = task.question.level or Level.of(above, below)
    tasks = {name: with_method(task, method) for name, method in named.items()}
    _warn_of_unused_columns(task, tasks)
    walks = {name: walk(own, starts) for name, own in tasks.items()}
    forecast, starts = min(walks.values(), key=lambda walked: len(walked[1]))
    answers = {name: chances(own, level)[-len(forecast) :] for name, (own, _) in walks.items()}
    labels, rows = outcomes(task.record.grid.target, task.question), task.record.rows[starts]
    trial = Trial(forecast, labels, rows, level, np.zeros(len(forecast)))
    return _paired_scores(trial, answers, cost_ratio, task.seed)


def _of_backtests(
    results: Mapping[str, Backtest], above: Any, below: Any, cost_ratio: float | None
) -> "SkillComparison":
    """Compare finished backtests, at the pace of the one that has the fewest decisions."""
    if not all(isinstance(check, Backtest) for check in results.values()):
        raise TailcastError("Each thing to compare must come from tc.backtest or tc.verify.")
    name, sparse = max(results.items(), key=lambda named: named[1].task.record.stride)
    own = (check.task.question.level for check in results.values())
    level = Level.of(above, below, next(filter(None, own), None))
    trial, answers = sparse.trial(sparse.level(**level.asked)), {}
    for other, check in results.items():
        probability = check.trial(check.level(**level.asked)).probability
        table = pd.DataFrame({"probability": probability, "outcome": check.outcomes})
        table = table.reindex(sparse.forecast.index)
        if (abs(table.outcome - sparse.outcomes) > _SAME * abs(sparse.outcomes)).any():
            raise TailcastError(
                f"{name} and {other} are of different questions or data: their outcomes differ. "
                "Compare forecasts of one series, horizon and outcome."
            )
        answers[str(other)] = table.probability.to_numpy()
    if np.isnan(sum(answers.values())).all():
        raise TailcastError(f"No origin has a forecast from all of {', '.join(answers)}.")
    return _paired_scores(trial, answers, cost_ratio, sparse.task.seed)


def _warn_of_unused_columns(task: Task, tasks: Mapping[str, Task]) -> None:
    for option in ("covariates", "known_ahead", "forecasts"):
        given = getattr(task.record.schema, option)
        columns = getattr(given, "columns", given)
        without = [name for name, own in tasks.items() if not getattr(own.record.schema, option)]
        if columns and without:
            notify(
                f"These methods take no {option}, and ran without "
                f"{', '.join(map(str, columns))}: {', '.join(without)}."
            )


def _paired_scores(
    trial: Trial, answers: Mapping[str, Array], cost_ratio: float | None, seed: int
) -> "SkillComparison":
    trial = trial.only(~np.isnan(sum(answers.values())))
    answers = {name: answer[trial.scored] for name, answer in answers.items()}
    cases, episodes = trial.cases, len(trial.cases.episodes[0])
    errors = {name: brier_losses(answer, cases.event) for name, answer in answers.items()}
    leader, *others = errors.values()
    bootstrap = cases.bootstrap(leader, *(other - leader for other in others), seed=seed)
    resampled = {
        name: _resampled(trial, answer, cost_ratio, bootstrap) for name, answer in answers.items()
    }
    first, table = next(iter(resampled.values())), {}
    for name, scores in resampled.items():
        row: dict[str, float] = {"origins": len(cases), "events": int(cases.event.sum())}
        row |= {"episodes": episodes, "brier": errors[name].mean()}
        row["auc"] = auc(answers[name], cases.event)
        for score, values in scores.items():
            row |= estimate(score, values, bootstrap, episodes)
            row |= estimate(DIFFERENCES[score], values - first[score], bootstrap, episodes)
        row |= estimate("margin", _margin(errors[name], leader, bootstrap), bootstrap, episodes)
        table[name] = row
    return SkillComparison(table.values(), pd.Index(list(table), name="method"))


def _margin(own: Array, first: Array, bootstrap: Bootstrap) -> Array:
    """Return the better one's skill against the other, as a backtest measures it, with a sign.

    It has the sign of the difference in skill, but is steadier: one long storm swells both losses.
    """
    mine, theirs = bootstrap.total(own), bootstrap.total(first)
    return np.nan_to_num(ratio(theirs - mine, mine if mine[0] > theirs[0] else theirs))


def _resampled(
    trial: Trial, probability: Array, cost_ratio: float | None, bootstrap: Bootstrap
) -> dict[str, Array]:
    event, base = trial.cases.event, trial.base_rates
    scores = {
        name: resampled_skill(loss(probability, event), loss(base, event), event, bootstrap)
        for name, loss in (("brier_skill", brier_losses), ("log_skill", log_losses))
    }
    if cost_ratio:
        rule = AlarmRule(cost_ratio)
        _, on = rule.advance(rule.start(), probability)
        scores["value"] = resampled_value(on, event, cost_ratio, bootstrap)
    return scores


class SkillComparison(pd.DataFrame):  # type: ignore[misc]
    """A DataFrame with one row a method. ``x_lower`` and ``x_upper`` bound ``x`` at 95%."""

    @property
    def verdict(self) -> str:
        """Which methods are shown to differ from the first in Brier skill."""
        origins, events, episodes = (int(self[name].iloc[0]) for name in _COUNTS)
        if self.brier_skill_lower.isna().any():
            return f"No verdict. {why_no_verdict(origins, events, episodes)}"
        first, rest = self.index[0], self.iloc[1:]
        better, worse = rest.margin_lower > 0, rest.margin_upper < 0
        groups = {
            "Better than": better,
            "Worse than": worse,
            "Too close to tell from": ~(better | worse),
        }
        found = [
            f"{words} {first}: {', '.join(rest.index[among])}."
            for words, among in groups.items()
            if among.any()
        ]
        evidence = f"Scored on {counted(origins, 'origin')}, with {counted(episodes, 'episode')}."
        return " ".join([evidence, *found])

    def table(self) -> pd.DataFrame:
        """Return the main columns as text; skill and the margin have their intervals."""
        cells = {
            name: list(map(with_interval, self[name], self[f"{name}_lower"], self[f"{name}_upper"]))
            for name in ("brier_skill", "margin")
        }
        cells["margin"][0] = ""
        plain = [name for name in ("log_skill", "auc", "value") if name in self]
        cells |= {name: list(map(with_interval, self[name])) for name in plain}
        return pd.DataFrame(cells, list(self.index))

    def __repr__(self) -> str:
        if not self._whole():
            return str(super().__repr__())
        return printable(f"{self.table().to_string()}\n\n{wrapped(self.verdict)}")

    def _repr_html_(self) -> str | None:
        if not self._whole():
            return super()._repr_html_()
        return f"{self.table().to_html(border=0)}<p>{html.escape(self.verdict)}</p>"

    def _whole(self) -> bool:
        """Whether no change in place has taken away what the short table shows."""
        ranged = [n + end for n in ("brier_skill", "margin") for end in ("", "_lower", "_upper")]
        shown = {*_COUNTS, *ranged} <= set(self.columns)
        return shown and bool(self.margin.head(1).eq(0).any())
