"""Files as they grow and rotate."""

import pytest

import tailcast as tc
from tailcast.live.follow import follow


def test_a_file_is_followed_through_half_lines_rotation_and_truncation(tmp_path, monkeypatch):
    monkeypatch.setattr("tailcast.live.follow.POLL_SECONDS", 0)
    path = tmp_path / "feed.csv"
    path.write_bytes(b"\xef\xbb\xbf1\r\n2.")
    lines = follow(str(path))

    def news():
        return [line for _, line in zip(range(12), lines, strict=False) if line]

    def append(file, text):
        with file.open("a") as end:
            end.write(text)

    assert news() == ["1"]
    append(path, "5\n")
    assert news() == ["2.5"]
    rotated = path.rename(tmp_path / "feed.csv.1")
    assert news() == []
    path.touch()
    assert news() == []
    append(rotated, "3\n4.")
    append(path, "5\n")
    with pytest.warns(tc.TailcastWarning, match="half-written"):
        assert news() == ["3", "5"]
    path.write_text("\0\x006\n7\n8\n")  # emptied in place, and already longer than before
    assert news() == ["6", "7", "8"]
    lines.close()
