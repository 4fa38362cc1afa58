import pytest


@pytest.fixture
def write(tmp_path):
    """A function that saves text as a file, and gives its path."""

    def write(text, name="table.txt", encoding="utf-8"):
        path = tmp_path / name
        path.write_bytes(text.encode(encoding))
        return path

    return write
