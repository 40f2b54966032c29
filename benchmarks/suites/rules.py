"""The forecast's alarm beside the rules that are already in use, on real servers."""

from collections.abc import Iterator

import pandas as pd

import tailcast as tc
from benchmarks.harness import SHARED
from tailcast.backtesting.alarm import span_words

RULES = ["static:0.5", "static:0.8", "static:1", "linear:1h", "linear:6h"]
THRESHOLDS = {"50%": 0.5, "20%": 0.2}


def rows() -> Iterator[dict[str, object]]:
    servers = scaled(pd.read_parquet(SHARED / "arena/fleets/aws_servers.parquet"))
    tiers = pd.DataFrame(1.0, servers.columns, list(THRESHOLDS))
    asked = {"horizon": 12, "above": tiers, "threshold": THRESHOLDS, "missing": []}
    table = tc.fleet.verify(servers, by="column", against=RULES, **asked).against
    is_own = table.alarm == "forecast"
    for row in pd.concat([table[is_own], table[~is_own].drop_duplicates("alarm")]).itertuples():
        yield {
            "Alarm": f"tailcast, at {row.Index}" if row.alarm == "forecast" else f"`{row.alarm}`",
            "Caught": row.caught,
            "Missed": row.missed,
            "False alarms": row.false_alarms,
            "Median warning": span_words(row.median_warning),
            "Time on": f"{row.time_on:.1%}",
        }


def scaled(servers: pd.DataFrame) -> pd.DataFrame:
    """Put each server's median at 0, and its level at 1, so that one static rule suits them all.

    The level is the 99.5% quantile. Both come from the first 40% of its values, before the test.
    """
    columns = {}
    for name, values in servers.items():
        past = values.dropna()
        usual, level = past[: round(0.4 * len(past))].quantile([0.5, 0.995])
        if level > usual:
            columns[name] = (values - usual) / (level - usual)
    return pd.DataFrame(columns)
