import pytest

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
