"""Models that a release saved open, and answer as they did in that release."""

import json
import runpy
from pathlib import Path

import numpy as np
import pytest

import tailcast as tc

SAVED = Path(__file__).parent / "saved"
RELEASES = runpy.run_path(str(SAVED / "cases.py"))["RELEASES"]
FILES = sorted(SAVED.glob("*/*.tailcast"))

pytestmark = pytest.mark.filterwarnings("ignore::tailcast.errors.TailcastWarning")


def test_every_case_has_a_file():
    cases = {(release, name) for release, names in RELEASES.items() for name in names}
    assert {(path.parent.name, path.stem) for path in FILES} == cases


@pytest.mark.parametrize("path", FILES, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_a_released_file_answers_as_it_did_and_survives_saving_again(path, tmp_path):
    expected = json.loads(path.with_suffix(".json").read_text())
    tc.load(path).save(tmp_path / "again")
    answers = RELEASES[path.parent.name][path.stem].answers(tc.load(tmp_path / "again"))
    assert answers.keys() == expected.keys()
    for words in ("model", "window ends"):
        assert answers.pop(words) == expected[words]
    for name, numbers in answers.items():
        pair = np.array([numbers, expected[name]], float)
        # float32 sums differ by processor
        np.testing.assert_allclose(*pair, rtol=1e-4, atol=1e-5, err_msg=name)
