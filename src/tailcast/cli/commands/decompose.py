"""``tailcast decompose``."""

from typing import TYPE_CHECKING, Annotated

from typer import Option

import tailcast as tc
from tailcast._support.words import counted, percent
from tailcast.cli.options import Json, Output, Plot, Source, Step, Target, keep_safe, number_or_text
from tailcast.cli.terminal import say, say_json

if TYPE_CHECKING:
    from tailcast.signal.spectral.singular_spectrum import Decomposition


def run(
    source: Source,
    target: Target = None,
    window: Annotated[
        str | None,
        Option(
            help="Steps or a duration, longer than the periods. Default: a quarter of the data."
        ),
    ] = None,
    components: Annotated[
        int | None, Option(help="How many terms to compute; an oscillation takes two. Default: 10.")
    ] = None,
    step: Step = None,
    output: Output = None,
    plot: Plot = None,
    json: Json = False,
) -> None:
    """Split a series into a trend and oscillations, by singular spectrum analysis."""
    keep_safe(source, output=output, plot=plot)
    parts = tc.signal.ssa(
        source.read(),
        window=number_or_text(window) if window else None,
        components=components,
        target=target,
        step=number_or_text(step) if step else None,
        missing=source.codes,
    )
    if output:
        from tailcast._support.tables import write_table

        write_table(parts.groups, output)
    if plot:
        tc.plots.save(tc.plots.decomposition(parts), plot)
    if json:
        say_json(
            {
                "target": parts.sampled.name,
                "window": parts.window,
                "period_unit": parts.unit,
                "groups": parts.summary,
                "singular_values": parts.singular_values,
            }
        )
    else:
        _describe(parts)


def _describe(parts: "Decomposition") -> None:
    series, summary = parts.sampled, parts.summary
    terms = counted(len(parts.singular_values), "component")
    window = series.in_words(parts.window * series.spacing)
    say(f"{series.name}: {terms}, with a window of {window}.")
    say(f"\n{'':<15}{'variance':>10}{'period':>18}{'amplitude':>12}")
    for name, period, amplitude, share in summary[["period", "amplitude", "share"]].itertuples():
        wave = f"{series.in_words(period):>18}{amplitude:>12.3g}" if period == period else ""
        say(f"{name:<15}{percent(share):>10}{wave}")
    if len(summary) == 2:
        say("\nNo oscillation stands clear of the noise. Try more --components or a new --window.")
