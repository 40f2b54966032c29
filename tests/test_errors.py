"""Errors and notices hold their remedies as data, and each front end spells them."""

import pickle
from functools import partial

import pytest

from tailcast.cli.app import as_flag
from tailcast.errors import Remedy, TailcastError, TailcastWarning, notify

ADVICE = Remedy("Use {method}.", method="blend"), Remedy("Or bin with {step}.", step=...)


def test_an_error_keeps_its_remedies_between_processes():
    error = pickle.loads(pickle.dumps(TailcastError("Too short.", *ADVICE)))
    assert str(error) == 'Too short. Use method="blend". Or bin with step=.'
    assert error.remedies == {"method": "blend", "step": ...}


def test_a_command_spells_its_own_flags_and_leaves_the_cause_alone():
    message = TailcastError("The column step= is empty.", *ADVICE).message.after("a.csv: ")
    spelt = message.spelt(partial(as_flag, ["--method"]))
    assert spelt == "a.csv: The column step= is empty. Use --method blend."


def test_a_notice_holds_its_remedies():
    with pytest.warns(TailcastWarning) as caught:
        notify("Too short.", ADVICE[0])
    assert caught[0].message.remedies == {"method": "blend"}
