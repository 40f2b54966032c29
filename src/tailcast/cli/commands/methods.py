"""``tailcast methods``."""

from dataclasses import asdict

from tailcast._support.words import in_columns
from tailcast.cli.outputs import Json
from tailcast.cli.terminal import say, say_json


def run(json: Json = False) -> None:
    """List the names that --method takes, and when to use each."""
    from tailcast.methods import registry

    methods = registry.catalogue()
    if json:
        say_json({"default": registry.DEFAULT, "methods": list(map(asdict, methods))})
    else:
        say(in_columns([[method.name, method.use] for method in methods], "<<"))
