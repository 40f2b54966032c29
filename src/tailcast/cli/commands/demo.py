"""``tailcast demo``."""

import math
from dataclasses import replace
from datetime import timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

import tailcast as tc
from tailcast._support.words import percent, wrapped
from tailcast.cli.outputs import Json, Outputs
from tailcast.report import pages

if TYPE_CHECKING:
    import pandas as pd

    from tailcast.model.outlook import Outlook

HOURS = 12
METRES = 4.0
COST, LOSS = 1, 20
TITLE = f"Will the waves top {METRES:g} m in the next {HOURS} hours?"
AGAIN = (
    "tailcast demo --save-data waves.csv\n"
    f"tailcast backtest waves.csv --horizon {HOURS}h --above {METRES:g} "
    f"--cost {COST} --loss {LOSS} --report waves.html"
)
HOURS_BEFORE = (24, 18, 12, 9, 6, 3, 1)
OUTLOOK_HORIZONS = ("1h", "3h", "6h", "12h", "24h", "48h")
OUTLOOK_METRES = (2.5, METRES)
OUTLOOK_HOURS_BEFORE = 9
_BAR = 20  # characters


def run(
    report: Annotated[Path, Option(help="Write the report to this HTML file.")] = Path(
        "tailcast-demo.html"
    ),
    save_data: Annotated[
        Path | None, Option(help="Save the demo's data to this file. The docs use waves.csv.")
    ] = None,
    json: Json = False,
) -> None:
    """See a real storm coming, in ten years of wave heights, and write the report."""
    from tailcast.backtesting.review import Review
    from tailcast.model.outlook_text import answer_text

    waves, credit = tc.datasets.waves(), tc.datasets.CREDIT
    review = Review.of(tc.backtest(waves, horizon=f"{HOURS}h"), METRES, cost=COST, loss=LOSS)
    storm = review.alarm.crossings.loc[review.worst_episode]
    origins = [storm.crossed - timedelta(hours=hours) for hours in HOURS_BEFORE]
    approach = (
        waves.join(review.origins(), how="inner").reindex(origins).dropna().rename_axis("origin")
    )
    story = {"crossed": storm.crossed, "peak": storm.peak, "forecasts": approach}
    written = report.expanduser().resolve()
    outputs = Outputs(output=save_data, report=report, json=json)
    outputs.check()
    beside = written.with_stem(f"{written.stem}-outlook")
    now = _write_outlook(waves[: storm.crossed - timedelta(hours=OUTLOOK_HOURS_BEFORE)], beside)
    before = f"{OUTLOOK_HOURS_BEFORE} hours before that, at {now.answer.stamp(now.answer.origin)}:"
    paragraphs = [TITLE, wrapped(credit), _story(storm, approach), before]
    paragraphs += [answer_text(now.answer).rstrip()]
    paragraphs += [review.summary, f"The full report, with figures: {written}"]
    paragraphs += [f"The outlook before the storm: {beside}", f"To try it yourself:\n{AGAIN}"]
    outputs.emit(
        review.to_dict() | {"storm": story, "report": written, "outlook": beside, "credit": credit},
        text=lambda: "\n\n".join(paragraphs),
        table=lambda: waves,
        units=waves.attrs["units"],
        page=lambda: replace(
            pages.backtest_page(review), title=TITLE, command=AGAIN, credit=credit
        ),
    )


def _write_outlook(past: "pd.DataFrame", path: Path) -> "Outlook":
    """Write the page as it would have been at the end of ``past``, and return what is on it."""
    from tailcast.model.outlook import outlook

    _, now = outlook(past, horizon=OUTLOOK_HORIZONS, above=OUTLOOK_METRES)
    page = pages.outlook_page(replace(now, age_seconds=math.nan))
    replay = f"A replay, from a model that had seen nothing later. {page.subtitle}"
    page = replace(page, title="Outlook for the waves", subtitle=replay, credit=tc.datasets.CREDIT)
    page.write(path)
    return now


def _story(storm: "pd.Series", approach: "pd.DataFrame") -> str:
    lines = ["Before the biggest storm of the test, a model that had not seen it said:\n"]
    lines.append(f"  {'time':<16}  {'waves':>6}  {'chance':>10}")
    for hour in approach.itertuples():
        bar = "#" * round(_BAR * hour.probability)
        chance = f"{percent(hour.probability):>10}  {'ALARM' if hour.alarm else '':5}  {bar}"
        lines.append(f"  {hour.Index:%Y-%m-%d %H:%M}  {hour.hs:4.1f} m  {chance}".rstrip())
    lines.append(
        f"\nThe waves passed {METRES:g} m at {storm.crossed:%H:%M on %Y-%m-%d}, "
        f"and peaked at {storm.peak:.1f} m."
    )
    return "\n".join(lines)
