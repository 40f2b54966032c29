import ast
import re
from pathlib import Path

import pytest

import tailcast as tc
from tailcast.cli.app import COMMANDS, flags_of
from tailcast.cli.spelling import as_options

FLAGS = ["--step", "--missing", "--tz", "--per-year", "--time", "--loss"]


@pytest.mark.parametrize(
    ("message", "shown"),
    [
        ("Pass missing=[-200, 99].", "Pass --missing -200 --missing 99."),
        ("Pass missing=[].", "Pass --missing none."),
        (
            'It\'s odd: give tz="+01:00", or per_year=.',
            "It's odd: give --tz +01:00, or --per-year.",
        ),
        ("got loss=None.", "got no --loss."),
    ],
)
def test_arguments_become_options(message, shown):
    assert as_options(message, FLAGS) == shown


@pytest.mark.parametrize(
    "message",
    [
        "Pass missing=[-200] (--missing=-200).",
        "Use degree=0 for no trend.",
        "The target 'at step=3 only' is absent. The columns are: a, step=2, b.",
        "Cannot read runs/step=1.csv, nor my tz=2",
        "Write a range as in time=1949..1999.",
        "Call tc.read(path, step=2, more).",
    ],
)
def test_other_text_is_kept(message):
    assert as_options(message, FLAGS, typed=["my tz=2"]) == message


@pytest.mark.parametrize(
    ("message", "shown"),
    [
        ("Two sites. Select one, or use tc.fleet with by='a. b' (--by).", "Two sites. Select one."),
        ("No dates. Pass sheet=; otherwise give time=.", "No dates. Give --time."),
        ("It ran out (--ahead). Name a sheet=. Or wait.", "It ran out. Or wait."),
        ("Too fine. Pass lead=, or fit with lead=.", "Too fine. Fit with --lead."),
        ("Old. Run: pip install --upgrade it", "Old. Run: pip install --upgrade it"),
    ],
)
def test_advice_that_cannot_be_followed_is_left_out(message, shown):
    assert as_options(message, FLAGS, of_fit=["--lead"]) == shown


@pytest.fixture(scope="module")
def messages():
    """The text of every refusal and notice in the source, with 1 for what is filled in."""
    found = []
    for file in Path(tc.__file__).parent.rglob("*.py"):
        for node in ast.walk(ast.parse(file.read_text("utf-8"))):
            match node:
                case ast.Call(ast.Name("TailcastError" | "notify"), [text]):
                    parts = text.values if isinstance(text, ast.JoinedStr) else [text]
                    found.append(
                        "".join(p.value if type(p) is ast.Constant else "1" for p in parts)
                    )
    return found


@pytest.mark.parametrize("command", COMMANDS)
def test_no_message_advises_an_option_that_the_command_lacks(command, messages):
    assert len(messages) > 200
    flags = flags_of(command)
    for message in messages:
        _, *advice = re.split(r"(?<=\S[.?]) ", as_options(message, flags))
        for sentence in advice:
            if not re.search(r"\b(pip|tailcast|[Ff]it) ", sentence):
                assert set(re.findall(r"--[a-z-]+", sentence)) <= flags, message
