import threading

import pandas as pd
import pytest

from tailcast._support import threads
from tailcast._support.files import whole_file
from tailcast._support.tables import write_table
from tailcast._support.threads import cores, spans, thread_map
from tailcast.errors import TailcastError, TailcastWarning, collect_notices, notify


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    path = tmp_path / "result.csv"
    path.write_text("old")
    with pytest.raises(KeyboardInterrupt), whole_file(path) as draft:
        draft.write_text("half")
        raise KeyboardInterrupt
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_a_missing_folder_is_named(tmp_path):
    with pytest.raises(TailcastError, match="nowhere"), whole_file(tmp_path / "nowhere" / "a.csv"):
        pass


def test_text_in_a_table_is_no_formula(tmp_path):
    table = pd.DataFrame({"=name": [-1.5]}, pd.Index(["@SUM(A1)"], name="station"))
    write_table(table, tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_text().split() == ["station,'=name", "'@SUM(A1),-1.5"]


def test_workers_keep_order_and_start_no_threads_of_their_own():
    def work(item):
        return item, cores(), len(set(thread_map(lambda _: threading.get_ident(), range(4))))

    assert thread_map(work, range(5)) == [(item, 1, 1) for item in range(5)]


@pytest.mark.parametrize(
    ("files", "asked", "expected"),
    [
        ({"cpu.max": "max 100000"}, "", 8),
        ({"cpu.max": "150000 100000"}, "4", 2),
        ({"cpu/cpu.cfs_quota_us": "300000", "cpu/cpu.cfs_period_us": "100000"}, "0", 3),
        ({"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100000"}, "many", 8),
        ({}, "1", 1),
        ({}, "4,2", 4),
    ],
)
def test_cores_keep_to_the_quota_and_to_omp(files, asked, expected, tmp_path, monkeypatch):
    (tmp_path / "cpu").mkdir()
    for name, text in files.items():
        (tmp_path / name).write_text(f"{text}\n")
    monkeypatch.setattr(threads, "_CGROUP", tmp_path)
    monkeypatch.setattr("os.sched_getaffinity", lambda _: range(8), raising=False)
    monkeypatch.setenv("OMP_NUM_THREADS", asked)
    assert cores() == expected


def test_spans_cover_everything_once():
    assert [k for span in spans(103, most=10) for k in range(103)[span]] == list(range(103))


def test_notices_point_at_the_caller_and_can_be_gathered_from_workers():
    with pytest.warns(TailcastWarning) as caught:
        notify("aloud")
    assert caught[0].filename == __file__
    with collect_notices(silent=True) as notices:
        thread_map(notify, "aab")
    assert set(notices) == {"a", "b"}


def test_the_earliest_failure_is_the_one_raised():
    with pytest.raises(IndexError):
        thread_map(lambda k: [][0] if k == 1 else 1 / (k < 1), range(6))


def test_a_save_removes_the_drafts_of_killed_saves_and_no_others(tmp_path):
    path = tmp_path / "a[1].csv"
    others = [tmp_path / ".notdraft.a[1].csv", tmp_path / ".0badcafe.b.csv"]
    for left in (*others, tmp_path / ".0badcafe.a[1].csv"):
        left.write_text("half")
    with whole_file(path) as slow:
        slow.write_text("slow")
        with whole_file(path) as quick:
            quick.write_text("quick")
    assert path.read_text() == "slow"
    assert set(tmp_path.iterdir()) == {path, *others}
