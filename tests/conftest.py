import json
import os
from pathlib import Path
from typing import NamedTuple

import pytest

from tailcast.cli import main

os.environ["MPLBACKEND"] = "agg"

SHARED = Path(__file__).parents[2] / "shared"


@pytest.fixture(scope="session")
def shared():
    """The folder of reference data beside the checkout. Tests that need it skip without it."""
    if not SHARED.is_dir():
        pytest.skip("no ../shared folder")
    return SHARED


class Run(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self):
        assert self.status == 0, self.err
        return json.loads(self.out)


@pytest.fixture
def cli(capsys):
    """Run the command line in this process: ``cli("forecast", path, "--json").json``."""

    def run(*arguments):
        with pytest.raises(SystemExit) as ending:
            main([str(argument) for argument in arguments])
        return Run(ending.value.code or 0, *capsys.readouterr())

    return run
