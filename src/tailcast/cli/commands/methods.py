"""``tailcast methods``."""

from dataclasses import asdict

from tailcast._support.words import in_columns
from tailcast.cli.outputs import Json
from tailcast.cli.terminal import say, say_json


def run(json: Json = False) -> None:
    """List the names that --method takes, and when to use each."""
    from tailcast.core.protocols import traits_of
    from tailcast.methods import registry

    methods = [traits_of(registry.resolve(name)) for name in registry.CLASSES]
    if json:
        say_json({"default": registry.DEFAULT, "methods": [asdict(each) for each in methods]})
    else:
        say(in_columns([[each.name, each.use] for each in methods], "<<"))
