"""``tailcast demo``."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

import tailcast as tc
from tailcast._support.words import percent
from tailcast.cli.options import Json
from tailcast.cli.terminal import say, say_json
from tailcast.cli.verifying import say_review

if TYPE_CHECKING:
    import pandas as pd

    from tailcast.backtesting.review import Review

HOURS, METRES, COST, LOSS = 12, 4.0, 1, 20
TITLE = f"Will the waves top {METRES:g} m in the next {HOURS} hours?"
AGAIN = (
    "tailcast demo --save-data waves.csv\n"
    f"tailcast backtest waves.csv --horizon {HOURS}h --above {METRES:g} "
    f"--cost {COST} --loss {LOSS} --report waves.html"
)
HOURS_BEFORE = (24, 18, 12, 9, 6, 3, 1)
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
    from tailcast._support.tables import write_table
    from tailcast.backtesting.review import Review
    from tailcast.report.pages import backtest_page

    waves = tc.datasets.waves()
    if save_data:
        write_table(waves, save_data)
    check = tc.backtest(waves, horizon=f"{HOURS}h")
    review = Review.of(check, METRES, cost=COST, loss=LOSS)
    storm, approach = _biggest_storm(review, waves)
    if not json:
        _say_storm(storm, approach)
        say_review(review)
    page = replace(backtest_page(review), title=TITLE, command=AGAIN, credit=tc.datasets.CREDIT)
    written = page.write(report).resolve()
    if json:
        story = {"crossed": storm.crossed, "peak": storm.peak, "forecasts": approach}
        say_json(review.to_dict() | {"storm": story, "report": written, "credit": page.credit})
    else:
        say(f"\nThe full report, with figures: {written}\n\nTo try it yourself:\n{AGAIN}")


def _biggest_storm(review: "Review", waves: "pd.DataFrame") -> tuple["pd.Series", "pd.DataFrame"]:
    """Return the test's highest storm, however well it was forecast, and the hours before it."""
    import pandas as pd

    storms = review.alarm.crossings
    storm = storms.loc[storms.peak.idxmax()]
    origins = storm.crossed - pd.to_timedelta(HOURS_BEFORE, unit="h")
    approach = waves.join(review.origins(), how="inner").reindex(origins).dropna()
    return storm, approach.rename_axis("origin")


def _say_storm(storm: "pd.Series", approach: "pd.DataFrame") -> None:
    from tailcast._support.words import wrapped

    say(f"{TITLE}\n\n{wrapped(tc.datasets.CREDIT)}\n")
    say("Before the biggest storm of the test, a model that had not seen it said:\n")
    say(f"  {'time':<16}  {'waves':>6}  {'chance':>10}")
    for hour in approach.itertuples():
        bar = "#" * round(_BAR * hour.probability)
        chance = f"{percent(hour.probability):>10}  {'ALARM' if hour.alarm else '':5}  {bar}"
        say(f"  {hour.Index:%Y-%m-%d %H:%M}  {hour.hs:4.1f} m  {chance}".rstrip())
    say(
        f"\nThe waves passed {METRES:g} m at {storm.crossed:%H:%M on %Y-%m-%d}, "
        f"and peaked at {storm.peak:.1f} m.\n"
    )
