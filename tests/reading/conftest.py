import pytest

import tailcast as tc
from tailcast.errors import collect_notices


@pytest.fixture
def read(tmp_path):
    """Write each text or bytes to a file, and read them. Notices are left in ``attrs``."""

    def write_and_read(*contents, **options):
        paths = [tmp_path / f"file{n}.txt" for n in range(len(contents))]
        for path, content in zip(paths, contents, strict=True):
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        with collect_notices(silent=True):
            return tc.read(paths, **options)

    return write_and_read
