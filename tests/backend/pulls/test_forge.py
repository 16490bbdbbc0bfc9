import errno
import os

import pytest
from sqlalchemy.exc import OperationalError

from paceline_backend.pulls.forge import describe_failure

FULL = OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))


@pytest.mark.parametrize("error", [FULL, OperationalError("COMMIT", None, FULL)])
def test_a_full_disk_is_logged_by_its_cause_and_not_as_a_bug(error, caplog):
    assert "database or disk" in describe_failure(error)
    assert "No space left" in caplog.text
    assert "Traceback" not in caplog.text
