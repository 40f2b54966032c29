"""Advice is data, and each front end spells it."""

import ast
import re
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import tailcast as tc
from tailcast.cli.app import as_flag
from tailcast.errors import Message, Refit, Remedy

PACKAGE = Path(tc.__file__).parent
SPELLING = partial(as_flag, ["--step", "--missing", "--tz", "--per-year", "--loss"])
# A flag; or an argument that is not inside a call, such as "Pass step=." or 'use method="blend"'.
OPTION = re.compile(r"(?<![\w-])--[a-z]{2}|(?<=[ ])[a-z_]+=(?![^()]*\))")
# These never reach a command's user, or name no option of tailcast.
OTHERS = ("pip install", "charset", "Write a range")


@pytest.mark.parametrize(
    ("options", "shown"),
    [
        ({"missing": [-200, 99]}, "--missing -200 --missing 99"),
        ({"missing": []}, "--missing none"),
        ({"tz": "+01:00"}, "--tz +01:00"),
        ({"per_year": ...}, "--per-year"),
        ({"loss": None}, "no --loss"),
    ],
)
def test_arguments_become_options(options, shown):
    (name,) = options
    assert Remedy(f"Pass {{{name}}}.", **options).spelt(SPELLING) == f"Pass {shown}."


def test_advice_that_cannot_be_followed_is_left_out_and_users_text_is_kept():
    advice = Remedy("Name a {sheet}.", sheet=...), Refit("Or fit with {lead}.", lead=2)
    message = Message("Cannot read step=1.csv.", *advice)
    assert message.spelt(SPELLING) == "Cannot read step=1.csv."
    refit = partial(as_flag, ["--lead"])
    assert message.spelt(SPELLING, refit) == "Cannot read step=1.csv. Or fit with --lead 2."


def test_joined_messages_each_keep_their_advice():
    first = Message("Too fine.", Remedy("Use {step}.", step="1h"))
    joined = Message.joined([first, None, "It is stuck."])
    assert joined == 'Too fine. Use step="1h". It is stuck.'
    assert joined.spelt(SPELLING) == "Too fine. Use --step 1h. It is stuck."


def test_a_fleets_errors_are_spelt_for_the_command(cli, tmp_path):
    times = pd.date_range("2020", periods=300, freq="h", name="time")
    values = pd.Series(np.sin(np.arange(300.0)), times, name="hs")
    values.to_csv(tmp_path / "whole.csv")
    values[:25].to_csv(tmp_path / "short.csv")
    asked = {"horizon": 6, "method": "persistence", "above": 0.5}
    assert "step=" in tc.fleet.forecast(tmp_path, **asked).error["short"]
    typed = [f"--{name}={value}" for name, value in asked.items()]
    run = cli("forecast", tmp_path, "--by=file", *typed, "--json")
    assert "--step" in run.out and "--step" in run.err and "step=" not in run.out + run.err


def test_the_library_names_options_only_in_remedies():
    found = []
    for file in sorted(set(PACKAGE.rglob("*.py")) - set(PACKAGE.glob("cli/**/*.py"))):
        tree = ast.parse(file.read_text("utf-8"))
        # Docstrings are for Python's users alone.
        exempt = {id(node.value) for node in ast.walk(tree) if isinstance(node, ast.Expr)}
        for node in ast.walk(tree):
            is_text = isinstance(node, ast.Constant) and isinstance(node.value, str)
            if is_text and id(node) not in exempt and OPTION.search(node.value):
                found.append(f"{file.relative_to(PACKAGE)}:{node.lineno}: {node.value}")
    assert [line for line in found if not any(words in line for words in OTHERS)] == []
