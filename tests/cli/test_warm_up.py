"""``tailcast warm-up`` leaves nothing for the everyday commands to compile."""

import subprocess
import sys

import tailcast as tc

SCRIPT = """
import sys
from contextlib import suppress
from tailcast.cli import main

def compiled():
    modules = [module for name, module in sys.modules.items() if name.startswith("tailcast")]
    found = [own for module in modules for own in vars(module).values() if "overloads" in dir(own)]
    return {(own.__name__, str(types)) for own in found for types in own.overloads}

def run(line):
    with suppress(SystemExit):
        main(line.split())

run("warm-up")
before = compiled()
run("forecast waves.csv --horizon 6h,24h --above 4 --quantile 0.9 --why")
run("backtest waves.csv --horizon 12h --above 3 --cost 1 --loss 10 --blocks 2")
print(len(before) > 10, compiled() - before)
"""


def test_forecasts_and_backtests_need_no_other_loop(tmp_path):
    tc.datasets.waves()["2005":].to_csv(tmp_path / "waves.csv")
    command = [sys.executable, "-c", SCRIPT]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    assert "Error" not in done.stderr
    assert done.stdout.splitlines()[-1] == "True set()"
