import os
import subprocess
import sys

import pytest

HEAD = "from tailcast._support.jit import jit\n"
CALLER = HEAD + "from toy.callee import inner\n@jit\ndef outer(): return inner()"
CALLEE = HEAD + "from toy import limits\n@jit\ndef inner(): return limits.MOST"
RUN = "from toy.caller import outer; print(outer(), len(outer.stats.cache_hits))"


@pytest.fixture
def toy(tmp_path):
    toy = tmp_path / "toy"
    toy.mkdir()
    (toy / "caller.py").write_text(CALLER)
    (toy / "callee.py").write_text(CALLEE)
    return toy


def answer_and_hits(toy, most=1):
    (toy / "limits.py").write_text(f"MOST = {most}")
    return subprocess.check_output([sys.executable, "-c", RUN], cwd=toy.parent, text=True).split()


def test_cached_code_is_reused_until_a_file_behind_it_changes(toy):
    answers = [answer_and_hits(toy, most) for most in (1, 1, 22)]
    assert answers == [["1", "0"], ["1", "1"], ["22", "0"]]


def test_a_broken_cache_is_made_anew(toy):
    answer_and_hits(toy)
    damages = [("*.nb?", lambda _: b""), ("*.nbc", lambda code: code.replace(b"ELF", b"\0\0\0"))]
    for pattern, damage in damages:
        for file in toy.rglob(pattern):
            file.write_bytes(damage(file.read_bytes()))
        assert answer_and_hits(toy) == ["1", "0"]
    assert answer_and_hits(toy) == ["1", "1"]


def test_a_cache_that_can_be_neither_read_nor_written_is_passed_over(toy):
    answer_and_hits(toy)
    for file in list(toy.rglob("*.nb?")):  # a folder in a file's place stops even root
        file.unlink()
        file.mkdir()
    assert answer_and_hits(toy) == ["1", "0"]


def test_loops_and_products_run_with_the_compiler_off():
    code = (
        "import numpy as np, tailcast as tc\n"
        "from tailcast.signal.matmul import YES, multiply\n"
        "out, a, b = np.ones((3, 16, 16), np.float32)\n"
        "multiply(out, a, b, YES, YES)\n"
        "print(out.mean(), *tc.scores.reliability_curve([0.1, 0.2], [1, 0]).observed)"
    )
    command = [sys.executable, "-W", "error", "-c", code]
    printed = subprocess.check_output(command, env=os.environ | {"NUMBA_DISABLE_JIT": "1"})
    assert printed.split() == [b"17.0", b"0.5"]
