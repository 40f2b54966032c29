"""``tailcast watch``."""

import os
import sys
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import tailcast as tc
from tailcast.cli.backtest_options import Costs, Hold
from tailcast.cli.fit_options import RunOptions, one_model
from tailcast.cli.groups import NotWith
from tailcast.cli.numbers import check_percentages, number_option, one_or_list, span_option
from tailcast.cli.options import Ahead, Source, Zone
from tailcast.cli.terminal import say_json, tell
from tailcast.errors import Message, TailcastError, collect_notices


def run(
    *,
    model: Annotated[Path, Option(help="A model saved by tailcast fit.")],
    threshold: Annotated[
        float | None,
        number_option("Sound the alarm at this chance (default: cost / loss)."),
        NotWith("cost", "loss"),
    ] = None,
    hold: Hold = None,
    costs: Costs,
    feed: Annotated[
        str, Argument(metavar="FILE", help="A growing file; by default, standard input.")
    ] = "-",
    above: Annotated[
        list[float] | None, number_option("The event is an outcome above this; repeat for more.")
    ] = None,
    below: Annotated[
        list[float] | None, number_option("The event is an outcome below this; repeat for more.")
    ] = None,
    horizon: Annotated[Any, span_option("Watch only this one of the model's horizons.")] = None,
    history: Annotated[
        list[str] | None, Option(help="A file of the data so far, to warm up; repeat for more.")
    ] = None,
    max_age: Annotated[
        str | None, Option(help="Report a feed silent this long as stale (default: three steps).")
    ] = None,
    ahead: Ahead = None,
    runs: RunOptions,
    time: Annotated[str | None, Option(help="The column that holds the times.")] = None,
    tz: Zone = None,
    dates: Annotated[str | None, Option(help="day-first or month-first, if unclear.")] = None,
    json: Annotated[bool, Option("--json", help="The output is JSON lines in any case.")] = False,
) -> None:
    """Follow a live feed: one JSON line for each observation, and for each change of the alarm."""
    try:
        from tailcast.live.feed import Feed
        from tailcast.live.follow import follow
        from tailcast.live.watch import Watch, expecting
        from tailcast.model.stream import Stream

        fitted = one_model(tc.load(model), model)
        fitted = fitted if horizon is None else fitted.at(horizon)
        check_percentages(fitted.question.relative, above=above, below=below)
        schema = fitted.schema.reading(time, tz, None)
        held = schema.axis.steps(hold or 0, "hold")
        threshold = costs.ratio() if threshold is None else threshold
        if held and threshold is None:
            raise TailcastError("--hold needs an alarm: give --threshold, or --cost and --loss.")
        rule = None if threshold is None else tc.scores.AlarmRule(threshold, held)
        past = (
            Source(history, time=time, tz=tz, dates=dates).read_for(fitted, ahead)
            if history
            else None
        )
        levels = fitted.levels(one_or_list(above), one_or_list(below))
        runner = replace(fitted.runner, schema=schema)
        stream = Stream(runner, fitted.training, levels, past, held, **runs.arguments(dates))
        lines = follow(feed)
        if ahead:
            future = Source([ahead], tz=schema.tz, dates=dates).read
            stream.expect(future())
            lines = expecting(stream, [ahead], future, lines)
        if runs.files:
            lines = expecting(stream, runs.files, lambda: runs.read(dates), lines)
        columns = [] if past is None else list(map(str, past.columns))
        watch = Watch(
            stream, Feed(schema, columns, history[-1] if history else None, dates), rule, max_age
        )
        # Notices are told as they come and then forgotten, since this may run for years.
        with collect_notices(silent=True) as notices:
            for event in watch.events(lines):
                while notices:
                    tell(Message(notices.pop(0)).after("Notice: "))
                if event:
                    say_json(event)
    except KeyboardInterrupt:
        pass
    except BrokenPipeError:  # the reader has gone; Python's last flush must not fail on it too
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
