"""Model files. That each method answers alike once loaded is tested with the streams."""

import io
import json
import pickle
import runpy
import subprocess
import sys
import tracemalloc
import zipfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import tailcast as tc
from tailcast.methods import registry
from tailcast.methods.extrapolated import ExtrapolatedPredictor
from tailcast.model import archive, migrations

SAVED = Path(__file__).parent / "saved"
MAKE = runpy.run_path(str(SAVED / "make.py"))
DATA = MAKE["data"]()


@pytest.fixture
def path(tmp_path):
    tc.fit(DATA.y, horizon=2, method="persistence").save(tmp_path / "waves.tailcast")
    return tmp_path / "waves.tailcast"


def as_npy(array):
    np.save(file := io.BytesIO(), array, allow_pickle=True)
    return file.getvalue()


def rewrite(path, header=None, **entries):
    """Change a file's header and entries, as an editor of zip files would."""
    with zipfile.ZipFile(path) as old:
        content = {name: old.read(name) for name in old.namelist()} | entries
    content["model.json"] = json.dumps(json.loads(content["model.json"]) | (header or {}))
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as new:
        for name, data in content.items():
            if data is not None:
                new.writestr(name, data)


@pytest.mark.filterwarnings("ignore::tailcast.errors.TailcastWarning")
@pytest.mark.parametrize("name", registry.CLASSES)
def test_a_saved_file_of_each_method_still_answers_as_it_did(name):
    expected = json.loads((SAVED / f"{name}.json").read_text())
    assert np.isfinite(expected).all()
    answers = MAKE["answers"](tc.load(SAVED / f"{name}.tailcast"))
    np.testing.assert_allclose(answers, expected, atol=1e-5)  # float32 sums differ by processor


def test_a_new_process_gives_identical_chances(tmp_path):
    data = DATA.set_axis(
        pd.date_range("2020-03-20", periods=len(DATA), freq="h", tz="Europe/Paris")
    )
    model = tc.fit(data, target="y", horizon="6h", lead="2h", step="2h", covariates=["x"])
    model.save(tmp_path / "model")
    data.to_parquet(tmp_path / "data")
    code = (
        "import pandas, tailcast\n"
        "print(tailcast.load('model').forecast(pandas.read_parquet('data')).above(11).tolist())"
    )
    run = subprocess.run([sys.executable, "-c", code], cwd=tmp_path, capture_output=True, text=True)
    assert run.stdout.strip() == str(model.forecast(data).above(11).tolist()), run.stderr


def test_the_file_is_json_and_arrays_and_repeats_byte_for_byte(path):
    with zipfile.ZipFile(path) as file:
        header = json.loads(file.read("model.json"))
        assert file.namelist() == ["model.json", "predictors.0.0.0.changes.npy"]
    assert (header["version"], header["method"]) == (3, "persistence")
    assert header["values"]["question.horizon"] == 2
    assert not any(name.startswith("traits") for name in header["values"])
    assert "tailcast." not in json.dumps(header)
    before = path.read_bytes()
    tc.load(path).save(path)
    assert path.read_bytes() == before


def test_a_process_killed_while_saving_leaves_the_old_file(path):
    before = path.read_bytes()
    code = (
        "import os, signal, sys, numpy, tailcast\n"
        "def die(file, *_, **__):\n"
        "    file.write(bytes(100_000))\n"
        "    os.kill(os.getpid(), signal.SIGKILL)\n"
        "numpy.lib.format.write_array = die\n"
        "tailcast.load(sys.argv[1]).save(sys.argv[1])"
    )
    assert subprocess.run([sys.executable, "-c", code, path]).returncode == -9
    assert path.read_bytes() == before


def test_a_file_cut_or_garbled_anywhere_is_refused(path):
    whole = path.read_bytes()
    for size in [0, 2, *range(30, len(whole), 499), len(whole) - 1]:
        path.write_bytes(whole[:size])
        with pytest.raises(tc.TailcastError, match="truncated"):
            tc.load(path)
    for place in range(100, len(whole) - 200, 499):
        path.write_bytes(whole[:place] + bytes([whole[place] ^ 1]) + whole[place + 1 :])
        with pytest.raises(tc.TailcastError, match="damaged"):
            tc.load(path)


@pytest.mark.parametrize(
    ("header", "entries", "message"),
    [
        ({"version": 4}, {}, "version 4, from a later"),
        ({"version": 0}, {}, "damaged"),
        ({"format": "keras"}, {}, "not a tailcast model"),
        ({"values": 3}, {}, "damaged"),
        ({}, {"predictors.0.0.0.changes.npy": None}, "checksum"),
        ({}, {"predictors.0.0.0.changes.npy": as_npy(np.zeros(3))}, "checksum"),
        ({"method": "climatology"}, {}, "checksum"),
        ({}, {"predictors.0.0.0.changes.npy": bytes(20_000_000)}, "too large"),
    ],
    ids=["later", "unversioned", "foreign", "values", "incomplete", "shape", "kind", "oversized"],
)
def test_edited_files_are_refused_by_name(path, header, entries, message):
    rewrite(path, header, **entries)
    with pytest.raises(tc.TailcastError, match=message):
        tc.load(path)


@pytest.mark.parametrize(
    ("method", "message"), [("os.system", "which this tailcast lacks"), ("mixture", "it lacks")]
)
def test_a_sound_file_of_another_tailcast_is_refused(path, method, message):
    archive.write_archive(path, method, archive.read_archive(path).arrays)
    with pytest.raises(tc.TailcastError, match=message):
        tc.load(path)


def test_an_absent_field_takes_its_default_if_it_has_one(path):
    arrays, before = archive.read_archive(path).arrays, tc.load(path)
    for name in ("question.lead", "question.level.kind", "schema.unit"):
        del arrays[name]
    archive.write_archive(path, "persistence", arrays)
    assert (tc.load(path).question, tc.load(path).schema) == (before.question, before.schema)
    del arrays["question.horizon"]
    archive.write_archive(path, "persistence", arrays)
    with pytest.raises(tc.TailcastError, match=r"lacks 'question\.horizon'"):
        tc.load(path)


def test_a_field_of_a_later_tailcast_is_refused_and_not_ignored(path):
    arrays = archive.read_archive(path).arrays | {"question.weighting": np.array(3)}
    archive.write_archive(path, "persistence", arrays)
    with pytest.raises(tc.TailcastError, match=r"question\.weighting.*Upgrade"):
        tc.load(path)


def test_a_migration_renames_whole_fields_and_the_classes_of_unions():
    old = {"a.tail.kind": "Tail", "a.tail.value.size": 1, "a.tails": 2, "a.gone.0": 3, "b": "Tail"}
    new = migrations.renamed(
        {name: np.array(value) for name, value in old.items()},
        fields={"a.tail": "a.excess", "excess.value.size": "excess.value.scale", "gone": None},
        classes={"Tail": "Pareto"},
    )
    assert new == {"a.excess.kind": "Pareto", "a.excess.value.scale": 1, "a.tails": 2, "b": "Tail"}


def test_an_array_whose_header_loses_a_digit_is_refused(path):
    tc.fit(np.random.default_rng(0).normal(size=5000), horizon=1, method="analogues").save(path)
    whole = path.read_bytes()
    path.write_bytes(whole.replace(b"'shape': (5000", b"'shape': (1000", 1))
    assert path.read_bytes() != whole
    with pytest.raises(tc.TailcastError, match="damaged"):
        tc.load(path)


def test_a_recompressed_file_loads_but_a_pickled_array_does_not(path):
    rewrite(path)
    assert tc.load(path).question.horizon == 2
    rewrite(path, **{"predictors.0.0.0.changes.npy": as_npy(np.array([{"a": 1}]))})
    with pytest.raises(tc.TailcastError, match="damaged"):
        tc.load(path)


def test_other_files_are_refused(path, monkeypatch):
    monkeypatch.setattr(archive, "MOST_BYTES", 1000)
    with pytest.raises(tc.TailcastError, match="too large"):
        tc.load(path)
    np.savez(arrays := io.BytesIO(), a=np.arange(3))
    for content in (b"time,hs\n", pickle.dumps({"model": 1}), arrays.getvalue()):
        path.write_bytes(content)
        with pytest.raises(tc.TailcastError, match="not a tailcast model"):
            tc.load(path)
    for wrong in (path.parent, path.parent / "absent"):
        with pytest.raises(tc.TailcastError, match="Cannot read the model"):
            tc.load(wrong)


def test_a_users_own_method_is_refused_and_the_old_file_stays(path):
    @dataclass(frozen=True)
    class Mine:
        def fit(self, past, question, seed):
            return self

    before = path.read_bytes()
    with pytest.raises(tc.TailcastError, match="Mine is not a built-in method"):
        tc.fit(DATA.y, horizon=2, method=Mine()).save(path)
    assert path.read_bytes() == before


@pytest.mark.parametrize("name", registry.CLASSES)
def test_a_long_record_gives_a_small_file_and_small_forecasts(name, path):
    rows = 100_000
    series = 10 + np.convolve(np.random.default_rng(0).normal(size=rows), [0.7, 0.5, 0.3])[:rows]
    tc.fit(series, horizon=1, above=11, method=name).save(path)
    assert path.stat().st_size < (5e6 if name == registry.DEFAULT else 100e6)
    model = tc.load(path)
    # The models that extend a series all answer through the same paths: one takes every level.
    same_paths = isinstance(model.predictor, ExtrapolatedPredictor) and name != "arma"
    levels = [11] if model.traits.one_level or same_paths else np.linspace(8, 12, 20)
    tracemalloc.start()
    chances = model.forecast(series).above(levels)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert chances.notna().mean(axis=None) > 0.99
    assert peak < rows * rows / 10  # a tenth of a byte for each pair of origin and training row
