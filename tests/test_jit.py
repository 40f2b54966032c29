import subprocess
import sys

HEAD = "from tailcast._support.jit import jit\n"
CALLER = HEAD + "from toy.callee import inner\n@jit\ndef outer(): return inner()"
CALLEE = HEAD + "from toy import limits\n@jit\ndef inner(): return limits.MOST"
RUN = "from toy.caller import outer; print(outer(), len(outer.stats.cache_hits))"


def test_cached_code_is_reused_until_a_file_behind_it_changes(tmp_path):
    toy = tmp_path / "toy"
    toy.mkdir()
    (toy / "caller.py").write_text(CALLER)
    (toy / "callee.py").write_text(CALLEE)

    def answer_and_hits(most):
        (toy / "limits.py").write_text(f"MOST = {most}")
        return subprocess.check_output([sys.executable, "-c", RUN], cwd=tmp_path, text=True).split()

    assert [answer_and_hits(most) for most in (1, 1, 22)] == [["1", "0"], ["1", "1"], ["22", "0"]]
