"""``tailcast backtest``."""

from dataclasses import dataclass, replace
from functools import partial
from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

import tailcast as tc
from tailcast._support.words import BLANK, tabulated, wrapped
from tailcast.cli.backtest_options import Costs, Hold, WalkOptions
from tailcast.cli.fit_options import FitFlags, RunOptions, needs_level
from tailcast.cli.fleet_options import FleetOptions, emit_fleet
from tailcast.cli.groups import Without, command_line, given
from tailcast.cli.numbers import chances_by_tier, number, number_or_text, span_option
from tailcast.cli.options import Unit
from tailcast.cli.outputs import Outputs
from tailcast.cli.prometheus_options import FilesOrQuery, PrometheusOptions
from tailcast.cli.terminal import say
from tailcast.errors import TailcastError, collect_notices
from tailcast.report import pages

if TYPE_CHECKING:
    from tailcast.backtesting.review import Review

_FLEET_COLUMNS = "tier level horizon episodes brier_skill auc trusted value worthwhile still_right"


def _chance_or_word(text: str) -> Any:
    if "=" in text:
        return chances_by_tier(text)
    return number(text) if text.endswith("%") else number_or_text(text)


@dataclass(frozen=True)
class AlarmOptions:
    """When the alarm is on."""

    hold: Hold = None
    threshold: Annotated[
        Any,
        Option(
            help="The chance to act at (default: cost / loss), or 'learn' from earlier blocks. "
            "A network's may be by tier: yellow=0.5,red=0.1.",
            parser=_chance_or_word,
            metavar="<str>",
        ),
    ] = None
    budget: Annotated[
        float | None, Option(help="Choose the threshold for this many false alarms --per span.")
    ] = None
    per: Annotated[
        Any, span_option("year, month, week, day, hour, minute, or a count of steps.")
    ] = None
    against: Annotated[
        str | None, Option(help="Set the alarm beside simple rules: static:80,linear:1h.")
    ] = None

    def check(self, costs: Costs) -> None:
        """Refuse a mistake before any long work."""
        from tailcast.backtesting.rivals import Rival

        costs.ratio()
        Rival.all_of(self.against or ())


def run(
    files: FilesOrQuery,
    remote: PrometheusOptions,
    fit: FitFlags,
    runs: RunOptions,
    costs: Costs,
    alarm: AlarmOptions,
    walk: WalkOptions,
    fleet: FleetOptions,
    outputs: Annotated[Outputs, Without("plot")],
    model: Annotated[
        Path | None, Option(help="Test this saved model or fleet on what came after its training.")
    ] = None,
    unit: Unit = None,
) -> None:
    """Replay the past, and say whether the forecast can be trusted and is worth acting on."""
    alarm.check(costs)
    groups = files, remote.shown, fit, runs, costs, alarm, walk, fleet
    repeat = partial(command_line, "backtest", *groups, model=model, unit=unit, **outputs.for_page)
    source, fleet = remote.fetched(files, fit, fleet, model, unit=unit)
    outputs.check(*source.files, *runs.files, model, fleet.levels, fleet.inputs)
    if fleet.by:
        is_pooled = outputs.report or alarm.against or isinstance(alarm.threshold, dict)
        if not (is_pooled or given(costs)) and alarm.threshold is None and alarm.budget is None:
            for name in given(alarm):
                raise TailcastError(
                    f"--{name} with --by needs an alarm: give costs or a --threshold."
                )
        options = fleet.arguments(source, fit, model) | given(walk, costs, alarm)
        options |= runs.arguments(source.dates, fleet.by)
        found = fleet.run(tc.fleet.verify if is_pooled else tc.fleet.backtest, source, **options)
        table = found.series if is_pooled else found
        shown = table.filter(_FLEET_COLUMNS.split())
        if not given(costs):
            shown = shown.drop(columns=["value", "worthwhile"], errors="ignore")
        emit_fleet(
            outputs, table, shown, lambda: replace(pages.network_page(found), command=repeat())
        )
        if is_pooled and not outputs.json:
            say(f"\n{found!r}")
        return
    saved = fit.load(model) if model else None
    if saved and (fit.above, fit.below) == (None, None) and not saved.question.level:
        for name in [*given(costs, alarm), *(["report"] if outputs.report else [])]:
            raise needs_level(name)
        data = source.read_for(saved, None)
        options = runs.arguments(source.dates) | given(walk)
        _emit_coverage(outputs, tc.backtest(data, model=saved, **options))
        return
    if fit.above or fit.below or not saved:
        fit.require_level()
    if outputs.report and (saved.horizons.is_list if saved else "," in str(fit.horizon)):
        raise TailcastError("A backtest's --report takes one horizon. Choose it with --horizon.")
    levels = levels_of(fit, outputs)
    with collect_notices() as notices:
        fitted = {"data": source.read_for(saved, None), "model": saved} if saved else None
        arguments = (fitted or fit.read(source)) | levels[0]
        check = tc.backtest(**arguments, **runs.arguments(source.dates), **given(walk))
    check = replace(check, notices=tuple(notices)).in_unit(unit)
    method = None if saved else check.forecast.traits.name
    emit_reviews(outputs, check, levels, given(costs, alarm), repeat(method=method))


def levels_of(fit: FitFlags, outputs: Outputs) -> list[dict[str, Any]]:
    """Return each level to review, as a keyword argument."""
    if outputs.report:
        fit.refuse_several_levels()
    side = "above" if fit.below is None else "below"
    return [{side: value} for value in dict.fromkeys(getattr(fit, side) or [None])]


def emit_reviews(
    outputs: Outputs, check: "tc.Backtest", levels: list[Any], rule: dict[str, Any], command: str
) -> None:
    """Give the verdicts at each level and horizon. ``command`` makes the report again."""
    from tailcast.backtesting.review import Review

    by_horizon = {horizon.label: check.at(horizon.steps) for horizon in check.forecast.horizons}
    reviews = {}
    for level, (label, one) in product(levels, by_horizon.items()):
        review = Review.of(one, **level, **rule)
        reviews[review.level.value, label] = review
    if check.forecast.horizons.is_list or len(levels) > 1:
        _emit_several(outputs, reviews)
        return
    outputs.emit(
        review,
        text=lambda: _text(review),
        table=review.origins,
        page=lambda: replace(pages.backtest_page(review), command=command),
        announce=True,
    )


def _emit_several(outputs: Outputs, reviews: dict[tuple[float, Any], "Review"]) -> None:
    """Give the review of each level and horizon, all from one replay."""
    import pandas as pd

    rows = [
        review.to_dict() | {"level": level, "horizon": horizon}
        for (level, horizon), review in reviews.items()
    ]

    def table() -> pd.DataFrame:
        origins = {key: review.origins() for key, review in reviews.items()}
        return pd.concat(origins, names=["level", "horizon"]).reset_index(["level", "horizon"])

    text = "\n\n\n".join(map(_text, reviews.values()))
    outputs.emit({"backtests": rows}, text=lambda: text, table=table, announce=True)


def _emit_coverage(outputs: Outputs, check: "tc.Backtest") -> None:
    """Say whether a saved model is still right, at its longest horizon, which is named."""
    from tailcast.backtesting.review import STILL_RIGHT

    longest = check.at(check.task.question.horizon)
    table, verdict = longest.coverage(), longest.still_right()
    said = f"{STILL_RIGHT} {verdict}"
    about = {}
    horizons = check.forecast.horizons
    if horizons.is_list:
        about["horizon"] = horizons[-1].label
        said += f" That is at its longest horizon, {horizons[-1].name}. A level tests each."
    outputs.emit(
        about | {"coverage": table, "verdict": {"still_right": str(verdict)}},
        text=lambda: f"{wrapped(said)}\n\n{tabulated(table, '.3f')}",
        table=lambda: table,
        announce=True,
    )


def _text(review: "Review") -> str:
    from tailcast.backtesting.alarm import span_words
    from tailcast.scores.skill import Scores

    scores = Scores(review.scores.to_dict() | review.given_crps)
    parts = [review.question, review.summary, scores.table().to_string()]
    if review.rivals is not None:
        warnings = review.rivals.median_warning.map(span_words)
        parts.append(tabulated(review.rivals.assign(median_warning=warnings), ".3g", BLANK))
    return "\n\n".join(parts)
