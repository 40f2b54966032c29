"""Options and ``--config``: mistakes are refused by rule and key, and edits need no restart."""

import re
import shlex
from pathlib import Path

import pytest

from tests.serving.gauges import events_of, gauge, refreshed

RULE = """
[[rule]]
name = "rivers"
files = "gauges"
by = "file"
horizon = ["3h", "6h"]
method = "pretrained"
levels = "tiers.csv"
threshold = { yellow = 0.5, red = 0.1 }
"""


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "gauges").mkdir()
    gauge(0, last=15).to_csv(tmp_path / "gauges" / "odet.csv")
    (tmp_path / "tiers.csv").write_text("gauge,yellow,red\nodet,40,50\n")
    (tmp_path / "desk.toml").write_text(RULE)
    return tmp_path


@pytest.fixture
def desk(folder, cli, monkeypatch):
    made = []
    monkeypatch.setattr("tailcast.serving.app.serve", lambda desk, **_: made.append(desk))
    assert cli("serve", "--config", folder / "desk.toml").status == 0
    yield made[0]
    made[0].close()


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("--horizon 6h --above 1", "either files"),
        ("a.csv --horizon 6h", "Give the levels"),
        ("a.csv --horizon 6h --above 1 --every 0s", "above 0"),
        ("a.csv --horizon 6h --above 1 --model m --refit 1h", "does not go with"),
        ("a.csv --horizon 6h --above 1 --threshold 2", "--threshold is 2"),
        ("a.csv --horizon 6h --above 1 --threshold red=0.1", "'red', but must be one of: 1."),
        ("a.csv --horizon 6h --above 1 --threshold 1=0.1,0.3", "each tier once"),
        ("a.csv --horizon 6h --above 1 --notify sesame://sesame", "Address 1 is none"),
        ("--config desk.toml --above 1", "--above does not go with --config"),
        ("--config nothing.toml", "Cannot read"),
        ("--prometheus localhost --query up --horizon 6h --above 1", "an address such as"),
    ],
)
def test_mistakes_are_refused_before_listening(cli, line, message):
    run = cli("serve", *line.split())
    assert run.status == 2
    assert message in run.err and "sesame" not in run.err


@pytest.mark.parametrize(
    ("right", "wrong", "words"),
    [
        ("horizon =", "horizn =", "'horizn'"),
        ('"6h"', '"soon"', "horizon"),
        ("red = 0.1", "rde = 0.1", "threshold"),
        ("red = 0.1", "red = 7", "threshold"),
        ('"pretrained"', '"best"', "method"),
        ("tiers.csv", "nothing.csv", "levels"),
        ('"gauges"', '"nothing"', "files"),
        ("by =", "every = 0\nby =", "every"),
        ("by =", "seed = 'x'\nby =", "seed"),
        ("by =", "relative = 'no'\nby =", "relative"),
        ("by =", "hold = true\nby =", "hold"),
        ("by =", "above = 4\nby =", "levels does not go with above"),
        ("by =", "notify = 'json://localhost/sesame'\nby =", "'notify'"),
    ],
)
def test_a_mistake_is_refused_by_rule_and_key(cli, folder, right, wrong, words):
    second = RULE.replace("rivers", "lakes").replace(right, wrong)
    (folder / "desk.toml").write_text(RULE + second)
    run = cli("serve", "--config", folder / "desk.toml")
    assert run.status == 2
    assert words in run.err.partition('rule "lakes"')[2] and "sesame" not in run.err


def test_the_manuals_examples_are_understood(cli, folder, monkeypatch):
    """They are not run, since they name other servers."""
    manual = (Path(__file__).parents[2] / "docs" / "serving.md").read_text("utf-8")
    monkeypatch.chdir(folder)
    Path("desk.toml").write_text(re.search(r"```toml\n(.*?)```", manual, re.DOTALL)[1])
    Path("tiers.csv").write_text("gauge,yellow,orange,red\nodet,60,90,130\n")
    rules = []
    monkeypatch.setattr("tailcast.serving.desk.Desk", lambda load, *_, **__: load())
    monkeypatch.setattr("tailcast.serving.app.serve", lambda own, **_: rules.extend(own.rules))
    for line in re.findall(r"^[$#] tailcast (.*)", manual.replace("\\\n", ""), re.MULTILINE):
        assert cli(*shlex.split(line)).status == 0
    assert [rule.name for rule in rules] == ["default", "rivers", "disk", "default"]


def test_an_edit_of_the_tiers_counts_at_the_next_refresh_unless_it_is_bad(desk, folder):
    def after(tiers):
        (folder / "tiers.csv").write_text(tiers)
        worst = refreshed(desk)["odet"].standing.worst
        return worst and worst.tier, [kind for kind, _ in desk.overview.troubles]

    assert refreshed(desk)["odet"].state == "calm"
    assert after("gauge,yellow,red\nodet,11,12\n") == ("red", [])
    assert after("gauge,yellow,red\nodet,11,l2\n") == ("red", ["edit"])
    assert after("gauge,yellow,red\nodet,11,12.5\n") == ("red", [])
    assert len(events_of(desk)) == 4
    assert after("gauge,yellow,red\nodet,11,\naven,1,2\n") == ("yellow", [])
    assert [(e["event"], e["tier"]) for e in events_of(desk)[4:]] == [("alarm_end", "red")] * 2


def test_a_line_counts_once_its_logger_has_ended_it(desk, folder):
    table = gauge(0, last=130)
    lines = table.to_csv().removesuffix("0.0\n")
    for end, value in (("", table.flow.iloc[-2]), ("0\n", 130)):
        (folder / "gauges" / "odet.csv").write_text(lines + end)
        assert refreshed(desk)["odet"].answer.value == value


def test_rules_and_addresses_come_change_and_go(desk, folder, receiver, until):
    def edit(text):
        Path(folder / "desk.toml").write_text(text)
        desk.look()
        return [kind for kind, _ in desk.overview.troubles]

    address = f'notify = ["{receiver.url}"]\n'
    other = RULE.replace("rivers", "low").partition("levels")[0] + "above = 12\n"
    assert edit(address + RULE + other) == []
    until(lambda: receiver.messages)
    assert edit(address + RULE + other + "abov = 1") == edit("port = 1\n" + RULE) == ["edit"]
    assert list(desk.schedulers) == ["rivers", "low"]
    assert edit(address + RULE.replace('"3h", ', "")) == []
    assert refreshed(desk)["odet"].track.horizons == ["6h"]
    until(lambda: len(receiver.messages) == 2)
    assert [own["title"] for own in receiver.messages] == [
        "tailcast, low: 1 raised",
        "tailcast: 1 ended",
    ]
