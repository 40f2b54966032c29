"""Every ``python`` block of the manual runs, and every ``tailcast`` line of its ``sh`` blocks.

A page's blocks run in order, in one namespace, in an empty folder that holds ``waves.csv``.
"""

import re
import runpy
import shlex
from operator import attrgetter
from pathlib import Path

import matplotlib.pyplot as plt
import pytest

import tailcast as tc
from tailcast._support.tables import write_table

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
RESULTS = ROOT / "benchmarks" / "README.md"
BLOCK = re.compile(r"^```(python|sh)\n(.*?)^```", re.MULTILINE | re.DOTALL)


def name_of(page):
    return page.relative_to(ROOT).as_posix()


@pytest.fixture(scope="module")
def waves_csv(tmp_path_factory):
    """The file that ``tailcast demo --save-data`` writes."""
    waves, path = tc.datasets.waves(), tmp_path_factory.mktemp("demo") / "waves.csv"
    write_table(waves, path, waves.attrs["units"])
    return path.read_text()


@pytest.mark.filterwarnings("ignore::tailcast.errors.TailcastWarning")
@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_examples_run(page, waves_csv, cli, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    Path("waves.csv").write_text(waves_csv)
    namespace = {"__name__": "__main__"}
    for language, code in BLOCK.findall(page.read_text()):
        if language == "python":
            exec(compile(code, page.name, "exec"), namespace)
            continue
        for line in code.replace("\\\n", " ").splitlines():
            if line.startswith("tailcast "):
                run = cli(*shlex.split(line, comments=True)[1:])
                assert run.status == 0, f"{line}\n{run.err}"
    plt.close("all")


def anchors(page):
    """The names that GitHub gives a page's headings."""
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md", RESULTS], ids=name_of)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)# ]*)#?([^) ]*)", page.read_text("utf-8")):
        target = page.parent / (path or page.name)
        assert target.exists()
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def test_each_published_method_has_its_name_and_its_test():
    text = (ROOT / "docs" / "published-methods.md").read_text("utf-8")
    assert all(attrgetter(name)(tc) for name in re.findall(r"`tc\.([\w.]+)`", text))
    tests = re.findall(r'\[test\]\(\.\./(\S+) "(\w+)"\)', text)
    assert len(tests) == text.count("[test]") >= text.count("\n- ") > 0
    assert [n for file, n in tests if f"def {n}(" not in (ROOT / file).read_text("utf-8")] == []


def test_the_reference_is_current():
    pages = runpy.run_path(str(ROOT / "docs" / "make_reference.py"))["pages"]()
    stale = [path.name for path, text in pages.items() if path.read_text("utf-8") != text]
    assert not stale, "run docs/make_reference.py"
