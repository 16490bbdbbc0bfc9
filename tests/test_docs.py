"""The manual names only pages, commands and settings that exist, and every setting."""

import re
from pathlib import Path

import pytest

from paceline_core.settings import Settings
from tests.compatibility.interface import command_line

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
every_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def prose(page):
    return re.sub(r"(?s)```.*?```", "", page.read_text())


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", prose(page))
    return {re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings}


@pytest.fixture(scope="module")
def flags():
    """By command."""
    found = {}
    for line in command_line():
        command = re.match(r"paceline( [a-z]+\b(?!_))*", line)[0]
        found.setdefault(command, {"--help"}).update(re.findall(r"--[\w-]+", line))
    return found


@every_page
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose(page)):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


@every_page
def test_commands_have_the_flags_that_are_shown(page, flags):
    for line in re.findall(r"(?m)(?:^|`|\$ )(paceline [a-z][^`\n#|]*)", page.read_text()):
        command = max((each for each in flags if f"{line} ".startswith(f"{each} ")), key=len)
        assert command != "paceline", line
        assert set(re.findall(r" (--[\w-]+)", line)) <= flags[command], line


def test_the_reference_lists_every_setting():
    listed = set(re.findall(r"PACELINE_(\w+)", (ROOT / "docs/reference.md").read_text()))
    assert {name.upper() for name in Settings.model_fields} <= listed
