"""``tailcast extrapolate``."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

import tailcast as tc
from tailcast._support.words import counted, percent
from tailcast.cli.options import (
    Json,
    Output,
    Plot,
    Seed,
    Source,
    Step,
    Target,
    comma_separated,
    keep_safe,
    number_or_text,
)
from tailcast.cli.terminal import say, say_json
from tailcast.errors import TailcastError

if TYPE_CHECKING:
    import pandas as pd

_ROWS, _PERIODS = 12, 5  # that are printed


def run(
    source: Source,
    horizon: Annotated[str, Option(help="How far: 48 is that many steps, 48h is a duration.")],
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
    origins: Annotated[int, Option(help="How many past origins --compare uses.")] = 20,
    step: Step = None,
    seed: Seed = 0,
    output: Output = None,
    plot: Plot = None,
    json: Json = False,
) -> None:
    """Continue a series past its last value, with intervals."""
    names = comma_separated(method)
    if len(names) > 1 and not compare:
        raise TailcastError(f"--method names {', '.join(names)}. Choose one, or add --compare.")
    keep_safe(source, output=output, plot=plot)
    data = source.read()
    options: dict[str, Any] = {
        "horizon": number_or_text(horizon),
        "target": target,
        "step": number_or_text(step) if step else None,
        "missing": source.codes,
        "seed": seed,
    }
    if compare:
        options |= {"methods": names} if names else {}
        scores = tc.extrapolation.compare(data, **options, origins=origins, coverage=coverage)
        _show_comparison(scores, output, plot, json)
    else:
        result = tc.extrapolate(data, **options, method=names[0] if names else "ensemble")
        _show_extrapolation(result, coverage, output, plot, json)


def _show_extrapolation(
    result: "tc.extrapolation.Extrapolation",
    coverage: float,
    output: Path | None,
    plot: Path | None,
    json: bool,
) -> None:
    table, schema = result.table(coverage).rename_axis("time"), result.record.schema
    _write(table, output)
    if plot:
        tc.plots.save(tc.plots.extrapolation(result, coverage=coverage), plot)
    if json:
        say_json(
            {
                "target": schema.target,
                "method": result.method,
                "origin": result.origin,
                "coverage": coverage,
                "models": result.models,
                "harmonics": result.harmonics.to_dict("records"),
                "forecast": table,
            }
        )
        return
    span = f"{schema.axis.describe(len(table))} after {result.origin}"
    say(f"{schema.target} for the {span}, with {100 * coverage:g}% intervals:\n")
    say(_excerpt(table))
    say()
    for name, weight, description in result.models.itertuples():
        say(f"{percent(round(weight, 6))} {name}: {description}.")
    if len(waves := result.harmonics[:_PERIODS]):
        listed = ", ".join(f"{period:.5g} ({size:.3g})" for period, size in waves.to_numpy())
        say(f"Strongest periods, in steps of {schema.axis.describe(1)} (amplitude): {listed}.")


def _show_comparison(
    scores: "tc.extrapolation.Comparison", output: Path | None, plot: Path | None, json: bool
) -> None:
    _write(scores.rmse, output)
    if plot:
        tc.plots.save(tc.plots.error_by_lead(scores), plot)
    if json:
        say_json({"origins": list(scores.origins), "summary": scores.summary, "rmse": scores.rmse})
        return
    say(f"Root mean squared error by lead, from {counted(len(scores.origins), 'past origin')}:\n")
    say(_excerpt(scores.rmse))
    say(f"\nOver all leads:\n\n{_excerpt(scores.summary)}")


def _excerpt(table: "pd.DataFrame") -> str:
    """Return evenly spread rows, with digits enough to tell the values apart."""
    import numpy as np

    rows = np.unique(np.linspace(0, len(table) - 1, _ROWS).round().astype(int))
    values = table.to_numpy()
    spread = np.nanmax(values) - np.nanmin(values) or np.nanmax(np.abs(values)) or 1
    decimals = max(3 - int(np.floor(np.log10(spread))), 0)
    number = f"{{:.{decimals}f}}" if decimals < 10 else "{:.4g}"
    text = (
        table.iloc[rows].reset_index().to_string(index=False, float_format=number.format, na_rep="")
    )
    hidden = f"\n({len(rows)} of {len(table):,} rows; --output writes them all.)"
    return text + (hidden if len(rows) < len(table) else "")


def _write(table: "pd.DataFrame", output: Path | None) -> None:
    if output:
        from tailcast._support.tables import write_table

        write_table(table, output)
