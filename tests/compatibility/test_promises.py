"""All that a release offered is still there. record_release.py keeps each one's snapshots."""

import json
import re

import pytest

from tests.compatibility.interface import FOLDER

every_release = pytest.mark.parametrize(
    "release", sorted(path for path in FOLDER.iterdir() if path.is_dir()), ids=lambda p: p.name
)


def offers(file):
    """Each choice apart, since there may be more of them, and without what is required."""
    for line in file.read_text().replace(", required", "").splitlines():
        choices = re.search(r"<(.*\|.*)>", line)
        for choice in choices[1].split("|") if choices else [None]:
            yield line.replace(choices[0], choice) if choice else line


def fields(document, schema, place, within=()):
    """What a schema holds, at every depth."""
    if name := schema.get("$ref", "").rpartition("/")[2]:
        if name not in within:
            yield from fields(
                document, document["components"]["schemas"][name], place, (*within, name)
            )
        return
    yield place, schema.get("type")
    yield from ((place, f"= {value}") for value in schema.get("enum", []))
    inner = [(place, each) for each in schema.get("anyOf", [])]
    inner += [(f"{place}.{key}", each) for key, each in schema.get("properties", {}).items()]
    inner += [(f"{place}[]", schema.get(key)) for key in ("items", "additionalProperties")]
    for where, each in inner:
        if isinstance(each, dict):
            yield from fields(document, each, where, within)
    yield from ((place, f"needs {key}") for key in schema.get("required", []))


def routes(folder):
    document = json.loads((folder / "openapi.json").read_text())
    for path, methods in document["paths"].items():
        for method, route in methods.items():
            yield f"{method} {path}", "exists"
            for each in route.get("parameters", []):
                yield from fields(document, each["schema"], f"{method} {path} ?{each['name']}")
                if each["required"]:
                    yield f"{method} {path}", f"needs {each['name']}"
            bodies = {"takes": route.get("requestBody", {})}
            bodies |= {f"gives {code}": body for code, body in route["responses"].items()}
            for way, body in bodies.items():
                for content in body.get("content", {}).values():
                    yield from fields(document, content.get("schema", {}), f"{method} {path} {way}")


@every_release
@pytest.mark.parametrize("name", ["command-line.txt", "project-file.txt", "settings.txt"])
def test_every_flag_key_and_setting_is_still_offered_with_its_default(release, name):
    assert set(offers(release / name)) - set(offers(FOLDER / name)) == set()


@every_release
def test_every_route_takes_and_gives_what_it_did_and_needs_no_more(release):
    then, now = ({each for each in routes(folder) if each[1]} for folder in (release, FOLDER))
    places = {place for place, _ in then}

    def is_demand(place, fact):
        return fact.startswith("needs ") and " gives " not in place

    assert {each for each in then - now if not is_demand(*each)} == set()
    assert {each for each in now - then if is_demand(*each) and each[0] in places} == set()
