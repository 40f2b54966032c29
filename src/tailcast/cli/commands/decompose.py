"""``tailcast decompose``."""

import math
from typing import Annotated, Any

from typer import Option

import tailcast as tc
from tailcast._support.words import counted, percent
from tailcast.cli.groups import Without
from tailcast.cli.numbers import span_option
from tailcast.cli.options import Source, Step, Target
from tailcast.cli.outputs import Outputs


def run(
    source: Source,
    *,
    target: Target = None,
    window: Annotated[
        Any,
        span_option(
            "Steps or a duration, longer than the periods. Default: a quarter of the data."
        ),
    ] = None,
    components: Annotated[
        int | None, Option(help="How many terms to compute; an oscillation takes two. Default: 10.")
    ] = None,
    step: Step = None,
    outputs: Annotated[Outputs, Without("report", "title")],
) -> None:
    """Split a series into a trend and oscillations, by singular spectrum analysis."""
    outputs.check(*source.files)
    data = source.read()
    parts = tc.signal.ssa(
        data, window=window, components=components, target=target, step=step, missing=source.codes
    )
    outputs.emit(
        parts,
        text=lambda: _text(parts),
        table=lambda: parts.groups,
        figure=lambda: tc.plots.decomposition(parts),
    )


def _text(parts: "tc.signal.Decomposition") -> str:
    series, summary = parts.sampled, parts.summary
    terms = counted(len(parts.singular_values), "component")
    window = series.in_words(parts.window * series.spacing)
    lines = [f"{series.name}: {terms}, with a window of {window}.\n"]
    lines.append(f"{'':<15}{'variance':>10}{'period':>18}{'amplitude':>12}")
    for name, period, amplitude, share in summary[["period", "amplitude", "share"]].itertuples():
        wave = "" if math.isnan(period) else f"{series.in_words(period):>18}{amplitude:>12.3g}"
        lines.append(f"{name:<15}{percent(share):>10}{wave}")
    if len(summary) == 2:
        lines.append(
            "\nNo oscillation stands clear of the noise. Try more --components or a new --window."
        )
    return "\n".join(lines)
