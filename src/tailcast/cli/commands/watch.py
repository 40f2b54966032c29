"""``tailcast watch``."""

import os
import sys
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

import tailcast as tc
from tailcast.cli.numbers import check_percentages, number_option
from tailcast.cli.operating import Ahead, read_for
from tailcast.cli.options import Source, number_or_text
from tailcast.cli.terminal import say_json, tell
from tailcast.cli.verifying import Costs
from tailcast.errors import TailcastError, collect_notices, notify

if TYPE_CHECKING:
    from tailcast.scores.rule import AlarmRule


@dataclass(frozen=True)
class Alarm:
    """When the alarm is on."""

    threshold: Annotated[
        float | None, number_option("Sound the alarm at this chance (default: cost / loss).")
    ] = None
    hold: Annotated[
        str | None, Option(help="Keep the alarm on this long after the chance falls, such as 3h.")
    ] = None

    def rule(self, costs: Costs, model: "tc.Model") -> "AlarmRule | None":
        from tailcast.scores.rule import AlarmRule
        from tailcast.scores.value import cost_ratio_of

        hold = model.schema.axis.steps(number_or_text(self.hold or "0"), "hold")
        if self.threshold is not None:
            return AlarmRule(self.threshold, hold)
        if (costs.cost, costs.loss) != (None, None):
            return AlarmRule(cost_ratio_of(costs.cost, costs.loss), hold)
        if hold:
            raise TailcastError("--hold needs an alarm: give --threshold, or --cost and --loss.")
        return None


def run(
    model: Annotated[Path, Option(help="A model saved by tailcast fit.")],
    alarm: Alarm,
    costs: Costs,
    feed: Annotated[
        str, Argument(metavar="FILE", help="A growing file; by default, standard input.")
    ] = "-",
    above: Annotated[float | None, number_option("The event is an outcome above this.")] = None,
    below: Annotated[float | None, number_option("The event is an outcome below this.")] = None,
    history: Annotated[
        list[str] | None, Option(help="A file of the data so far, to warm up; repeat for more.")
    ] = None,
    max_age: Annotated[
        str | None, Option(help="Report a feed silent this long as stale (default: three steps).")
    ] = None,
    ahead: Ahead = None,
    time: Annotated[str | None, Option(help="The column that holds the times.")] = None,
    tz: Annotated[str | None, Option(help="The times' zone, such as Europe/Paris.")] = None,
    dates: Annotated[str | None, Option(help="day-first or month-first, if unclear.")] = None,
    json: Annotated[bool, Option("--json", help="The output is JSON lines in any case.")] = False,
) -> None:
    """Follow a live feed: one JSON line for each observation, and for each change of the alarm."""
    try:
        from tailcast.live.feed import Feed
        from tailcast.live.follow import follow
        from tailcast.live.watch import Watch
        from tailcast.model.outlook import seconds_in

        fitted = tc.load(model)
        check_percentages(fitted.question.relative, above=above, below=below)
        rule = alarm.rule(costs, fitted)
        schema = fitted.schema.reading(time, tz, None)
        patience = None if max_age is None else seconds_in(max_age, schema.axis)
        past = read_for(fitted, Source(history, time, tz, dates=dates), ahead) if history else None
        stream = replace(fitted, schema=schema).stream(past, above=above, below=below)
        lines = follow(feed)
        if ahead:
            lines = _expecting(stream, Source([ahead], tz=schema.tz, dates=dates), lines)
        columns = [] if past is None else list(map(str, past.columns))
        parser = Feed(schema, columns, history[-1] if history else None, dates)
        # Notices are told as they come and then forgotten, since this may run for years.
        with collect_notices(silent=True) as notices:
            for event in Watch(stream, parser, rule, patience).events(lines):
                while notices:
                    tell(f"Notice: {notices.pop(0)}")
                if event:
                    say_json(event)
    except KeyboardInterrupt:
        pass
    except BrokenPipeError:  # the reader has gone; Python's last flush must not fail on it too
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _expecting(
    stream: "tc.Stream", ahead: Source, lines: Iterator[str | None]
) -> Iterator[str | None]:
    """Pass the lines on, and hand the stream the file of the future whenever it has changed."""
    path = Path(ahead.files[0]).expanduser()
    stream.expect(ahead.read())
    read_at = path.stat().st_mtime_ns
    for line in lines:
        try:
            if (changed_at := path.stat().st_mtime_ns) != read_at:
                read_at = changed_at
                stream.expect(ahead.read())
        except FileNotFoundError:  # it is being replaced
            pass
        except TailcastError as error:
            notify(f"Kept the earlier values of {path}. {error}")
        yield line
