"""``tailcast inspect``."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

import tailcast as tc
from tailcast._support.words import MIDNIGHT, counted, in_columns, significant
from tailcast.cli.fit_options import FitFlags
from tailcast.cli.fleet_options import FleetOptions
from tailcast.cli.groups import command_line
from tailcast.cli.options import Source
from tailcast.cli.outputs import Json
from tailcast.cli.prometheus_options import FilesOrQuery, PrometheusOptions
from tailcast.cli.terminal import say, say_json
from tailcast.errors import TailcastError

if TYPE_CHECKING:
    from tailcast.inspection.summary import Summary

_FIGURES = {
    "min": "min",
    "q50": "median",
    "q90": "90%",
    "q99": "99%",
    "q999": "99.9%",
    "max": "max",
}


def run(
    files: FilesOrQuery,
    remote: PrometheusOptions,
    target: Annotated[str | None, Option(help="The column to suggest a forecast for.")] = None,
    json: Json = False,
) -> None:
    """Show what files hold: format, span, step, gaps and columns; and a forecast to try.

    For a saved model, show its question and the span that it was trained on.
    """
    from tailcast.model.archive import is_archive

    source, _ = remote.fetched(files, FitFlags(), FleetOptions(), None)
    if source.files and all(map(is_archive, source.files)):
        source.refuse_options("a saved model")
        if target is not None:
            raise TailcastError("--target has no effect on a saved model. Leave it out.")
        for file in source.files:
            _show_model(tc.load(file), json)
        return
    data = source.read()
    summary = tc.inspect(data, target=target)
    command = summary.question and _command(files, remote, summary.question)
    if json:
        told = {key: data.attrs[key] for key in ("source", "notices")}
        say_json(summary.to_dict() | told | {"command": command})
        return
    say(f"Format  {summary.format}")
    say(f"Span    {_span(summary)}")
    say(f"Step    {summary.step}")
    say(f"Gaps    {_gaps(summary)}")
    say(f"\n{_table(summary)}")
    if summary.labels:
        say(f"Text: {', '.join(summary.labels)}")
    say()
    say(f"Try:\n  {command}" if command else "No column both varies and has a step to forecast by.")


def _show_model(saved: "tc.Model | tc.Models", json: bool) -> None:
    from tailcast.model.models import first_of, inputs_text
    from tailcast.series.columns.names import listed

    model = first_of(saved)
    question, schema = model.question, model.schema
    if json:
        level = question.level.asked if question.level else {}
        start, end = model.trained or (None, None)
        say_json(
            {"format": "tailcast model", **saved.to_dict(), **level, "start": start, "end": end}
        )
        return
    facts = {
        "Format": "tailcast model",
        "Series": f"{listed(saved)}; the first is shown" if isinstance(saved, tc.Models) else "",
        "Question": model.describe(),
        "Level": question.describe_level(question.level, schema) if question.level else "",
        "Trained": " to ".join(model.trained) or "on a span that this older file does not record",
        "Step": schema.axis.describe(1),
        "Covariates": ", ".join(schema.covariates),
        "Known ahead": ", ".join(schema.known_ahead),
        "Forecasts": ", ".join(schema.forecasts.columns) if schema.forecasts else "",
    }
    say(in_columns([[name, fact] for name, fact in facts.items() if fact], "<<"))
    if inputs := inputs_text(saved):
        say(f"\n{inputs}")


def _span(summary: "Summary") -> str:
    ends = [_time(summary.start), _time(summary.end)]
    if all(end.endswith(MIDNIGHT) for end in ends):
        ends = [end.removesuffix(MIDNIGHT) for end in ends]
    times = " to ".join(ends)
    dated = hasattr(summary.start, "year")
    return f"{times}, {counted(summary.rows, 'row')}{'' if dated else ', no dates'}"


def _time(time: Any) -> str:
    return str(time).replace("+00:00", " UTC")


def _gaps(summary: "Summary") -> str:
    gaps = summary.gaps
    if not len(gaps):
        return "none"
    longest = gaps.loc[gaps["steps"].idxmax()]
    return (
        f"{len(gaps):,}, {counted(int(gaps['steps'].sum()), 'step')} in all; the longest, "
        f"{counted(int(longest['steps']), 'step')}, follows {_time(longest['after'])}"
    )


def _table(summary: "Summary") -> str:
    rows = [["column", "unit", "step", "coverage", *_FIGURES.values(), "codes"]]
    for name, column in summary.columns.iterrows():
        figures = [significant(column[key], 5) if column["observed"] else "" for key in _FIGURES]
        codes = [f"{code} ({count:,})" for code, count in list(column["codes"].items())[:4]]
        codes += [f"{code} ({count:,}, suspected)" for code, count in column["suspected"].items()]
        coverage = f"{int(column['coverage'] * 100)}%"
        rows.append(
            [str(name), column["unit"], column["step"], coverage, *figures, ", ".join(codes)]
        )
    return in_columns(rows, "<<<" + ">" * (1 + len(_FIGURES)) + "<")


def _command(source: Source, remote: PrometheusOptions, question: Mapping[str, Any]) -> str:
    missing = [*(source.missing or []), *question.get("missing", [])]
    asked = {**question, "missing": missing} | ({"target": None} if remote.query else {})
    return command_line("forecast", source, remote.shown, **asked)
