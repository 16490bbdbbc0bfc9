"""The order in which parallel workers take tests, so that they end together."""

import zlib

import pytest


def share_out(items):
    for item in items:
        definitions = item._fixtureinfo.name2fixturedefs.values()
        if any(each[-1].scope == "module" for each in definitions):
            # One worker takes the whole file, so that the fixture is made once.
            item.add_marker(pytest.mark.xdist_group(item.path.stem))
    items.sort(key=_place)


def _place(item):
    """The longest come first. Within a rank, those that wait mix with those that compute."""
    fixtures = set(item.fixturenames)
    if item.get_closest_marker("xdist_group"):
        return 0, 0
    if "furnished" in fixtures or (item.get_closest_marker("slow") and "backend" not in fixtures):
        rank = 1
    elif fixtures & {"repo", "paceline"}:
        rank = 2
    else:
        rank = 3 if "backend" in fixtures else 4
    return rank, zlib.crc32(item.nodeid.encode())
