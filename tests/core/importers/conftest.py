import json

import pytest

from paceline_core.importers.read import read
from paceline_core.importers.source import Options


@pytest.fixture
def found(tmp_path):
    """Reads text, bytes or a JSON document as a file with no telling suffix."""

    def read_content(content, **options):
        content = json.dumps(content) if isinstance(content, dict) else content
        path = tmp_path / "results"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read(path, Options(**options), "results")

    return read_content


@pytest.fixture
def rows(found):
    def read_rows(content, keys=("name", "params", "unit", "value"), **options):
        results = found(content, **options).results()
        return [tuple(result[key] for key in keys) for result in results]

    return read_rows
