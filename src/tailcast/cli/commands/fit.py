"""``tailcast fit``."""

from pathlib import Path
from typing import Annotated

from typer import Option

import tailcast as tc
from tailcast.cli.fit_options import FitFlags, RunOptions
from tailcast.cli.fleet_options import FleetOptions, warn_of_failures
from tailcast.cli.options import Ahead
from tailcast.cli.outputs import Json, Outputs
from tailcast.cli.prometheus_options import FilesOrQuery, PrometheusOptions
from tailcast.cli.terminal import say, say_json


def run(
    files: FilesOrQuery,
    remote: PrometheusOptions,
    fit: FitFlags,
    runs: RunOptions,
    fleet: FleetOptions,
    output: Annotated[Path, Option(help="The file to save the model in, such as waves.tailcast.")],
    ahead: Ahead = None,
    json: Json = False,
) -> None:
    """Fit a model, or one for each series, and save it for --model."""
    from tailcast.model.models import inputs_text

    fit.refuse_several_levels()
    source, fleet = remote.fetched(files, fit, fleet, None, ahead=ahead)
    Outputs(output).check(*source.files, *runs.files, ahead, fleet.levels, fleet.inputs)
    if fleet.by:
        options = fleet.arguments(source, fit, None) | runs.arguments(source.dates, fleet.by)
        model = fleet.run(tc.fleet.fit, source, **options)
        warn_of_failures(model.errors)
    else:
        model = tc.fit(**fit.read(source, ahead), **runs.arguments(source.dates))
    model.save(output)
    if json:
        say_json({"output": output, **model.to_dict()})
    else:
        say(f"Saved {output}: {'' if fleet.by else 'a model of '}{model.describe()}.")
        if inputs := inputs_text(model):
            say(f"\n{inputs}")
