"""``tailcast extrapolate``."""

from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

import tailcast as tc
from tailcast._support.words import counted, decimals, percent, tabulated
from tailcast.cli.groups import Needs, Without
from tailcast.cli.numbers import span_option
from tailcast.cli.options import Seed, Source, Step, Target, comma_separated
from tailcast.cli.outputs import Outputs
from tailcast.errors import TailcastError

if TYPE_CHECKING:
    import pandas as pd

_ROWS = 12  # that are printed
_PERIODS = 5


def run(
    source: Source,
    *,
    horizon: Annotated[Any, span_option("How far: 48 is that many steps, 48h is a duration.")],
    target: Target = None,
    method: Annotated[
        list[str] | None,
        Option(
            help="ensemble (default), harmonic-ar, arma, collocation, ssa, network or "
            "local-global. With --compare: A,B or repeat the option (default: all)."
        ),
    ] = None,
    coverage: Annotated[float, Option(help="The chance that the interval holds a value.")] = 0.9,
    compare: Annotated[
        bool, Option("--compare", help="Score methods from past origins, by lead, instead.")
    ] = False,
    origins: Annotated[
        int, Option(help="How many past origins --compare uses."), Needs("compare")
    ] = 20,
    step: Step = None,
    seed: Seed = 0,
    outputs: Annotated[Outputs, Without("report", "title")],
) -> None:
    """Continue a series past its last value, with intervals."""
    names = comma_separated(method)
    if len(names) > 1 and not compare:
        raise TailcastError(f"--method names {', '.join(names)}. Choose one, or add --compare.")
    outputs.check(*source.files)
    data = source.read()
    options: dict[str, Any] = {
        "horizon": horizon,
        "target": target,
        "step": step,
        "missing": source.codes,
        "seed": seed,
    }
    if compare:
        options |= {"methods": names} if names else {}
        scores = tc.extrapolation.compare(data, **options, origins=origins, coverage=coverage)
        outputs.emit(
            scores,
            text=lambda: _errors(scores),
            table=lambda: scores.rmse,
            figure=lambda: tc.plots.error_by_lead(scores),
        )
        return
    result = tc.extrapolate(data, **options, method=names[0] if names else "ensemble")
    facts = result.to_dict(coverage)
    outputs.emit(
        facts,
        text=lambda: _continuation(result, coverage),
        table=lambda: facts["forecast"],
        figure=lambda: tc.plots.extrapolation(result, coverage=coverage),
    )


def _continuation(result: "tc.extrapolation.Extrapolation", coverage: float) -> str:
    schema = result.record.schema
    span = f"{schema.axis.describe(len(result.index))} after {result.origin}"
    lines = [f"{schema.target} for the {span}, with {100 * coverage:g}% intervals:\n"]
    lines.append(_excerpt(result.table(coverage).rename_axis("time")) + "\n")
    for name, weight, description in result.models.itertuples():
        lines.append(f"{percent(round(weight, 6))} {name}: {description}.")
    waves = result.harmonics[:_PERIODS]
    if len(waves):
        listed = ", ".join(f"{period:.5g} ({size:.3g})" for period, size in waves.to_numpy())
        lines.append(
            f"Strongest periods, in steps of {schema.axis.describe(1)} (amplitude): {listed}."
        )
    return "\n".join(lines)


def _errors(scores: "tc.extrapolation.Comparison") -> str:
    return (
        f"Root mean squared error by lead, from {counted(len(scores.origins), 'past origin')}:\n\n"
        f"{_excerpt(scores.rmse)}\n\nOver all leads:\n\n{_excerpt(scores.summary)}"
    )


def _excerpt(table: "pd.DataFrame") -> str:
    """Return evenly spread rows, with digits enough to tell the values apart."""
    import numpy as np

    rows = np.unique(np.linspace(0, len(table) - 1, _ROWS).round().astype(int))
    values = table.to_numpy()
    spread = np.nanmax(values) - np.nanmin(values) or np.nanmax(np.abs(values)) or 1
    places = max(decimals(spread, 4), 0)
    text = tabulated(table.iloc[rows], f".{places}f" if places < 10 else ".4g", missing="")
    hidden = f"\n({len(rows)} of {len(table):,} rows; --output writes them all.)"
    return text + (hidden if len(rows) < len(table) else "")
