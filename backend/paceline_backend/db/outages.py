"""Tells trouble that passes, a database that is away or a full disk, from a bug."""

from sqlalchemy import exc

from paceline_core.errors import is_disk_full

DATABASE_ERRORS = (exc.OperationalError, exc.TimeoutError)


def outage_cause(error: BaseException) -> str | None:
    """What the driver or the system said, if this is an outage."""
    if isinstance(error, DATABASE_ERRORS) or is_disk_full(error):
        return str(getattr(error, "orig", error))
    return None
