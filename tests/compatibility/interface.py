"""What scripts are written against, as text. Run this module to renew the stored copies."""

import json
import tempfile
from contextlib import closing
from pathlib import Path
from typing import Literal, get_args, get_origin

import typer
from pydantic import BaseModel
from pydantic_core import to_json

from paceline_backend.app import create_app
from paceline_backend.context import open_backend
from paceline_cli.main import app
from paceline_core.config.project_file import ProjectFile
from paceline_core.settings import Settings

FOLDER = Path(__file__).parent / "snapshots"
RENEW = ".venv/bin/python -m tests.compatibility.interface"

_PROSE = ("description", "summary", "title", "version")


def openapi():
    with tempfile.TemporaryDirectory() as home:
        settings = Settings.model_construct(home=Path(home))  # Deaf to the environment.
        with closing(open_backend(settings)) as backend:
            document = create_app(backend).openapi()
    return json.dumps(_without_prose(document), indent=1, sort_keys=True).splitlines()


def command_line(command=None, name="paceline"):
    command = command or typer.main.get_command(app)
    yield name
    shown = [each for each in command.params if not each.hidden]
    arguments = [each for each in shown if each.param_type_name == "argument"]
    options = sorted((each for each in shown if each not in arguments), key=lambda each: each.opts)
    yield from (f"{name} {_parameter(each)}" for each in [*arguments, *options])
    for word, subcommand in sorted(getattr(command, "commands", {}).items()):
        yield from command_line(subcommand, f"{name} {word}")


def settings():
    for name, field in sorted(Settings.model_fields.items()):
        yield f"PACELINE_{name.upper()}{_field(field)}"


def project_file(table=ProjectFile, prefix=""):
    for name, field in sorted(table.model_fields.items()):
        inner = [t for t in _within(field.annotation) if get_origin(t) is None and _is_table(t)]
        if inner:
            step = {dict: ".NAME", list: "[]"}.get(get_origin(field.annotation), "")
            yield from project_file(inner[0], f"{prefix}{name}{step}.")
        else:
            yield f"{prefix}{name}{_field(field)}"


SNAPSHOTS = {
    "openapi.json": openapi,
    "command-line.txt": command_line,
    "settings.txt": settings,
    "project-file.txt": project_file,
}


def _without_prose(node):
    """Rewording breaks no script. A field that has one of these names is an object, and stays."""
    if isinstance(node, list):
        return [_without_prose(item) for item in node]
    if not isinstance(node, dict):
        return node
    return {k: _without_prose(v) for k, v in node.items() if k not in _PROSE or type(v) is not str}


def _parameter(parameter):
    names = "/".join([*parameter.opts, *parameter.secondary_opts])
    annotation = parameter.type_descriptor.annotation
    return (
        (names.upper() if parameter.param_type_name == "argument" else names)
        + (_choices(annotation) or f" <{annotation.__name__}>")
        + (f" or ${parameter.envvar}" if parameter.envvar else "")
        + _default(parameter.required, parameter.default)
    )


def _field(field):
    return _choices(field.annotation) + _default(field.is_required(), field.default)


def _default(required, value):
    return ", required" if required else "" if value is None else f" = {to_json(value).decode()}"


def _choices(annotation):
    literals = [each for each in _within(annotation) if get_origin(each) is Literal]
    return "".join(f" <{'|'.join(map(str, get_args(each)))}>" for each in literals)


def _within(annotation):
    yield annotation
    for argument in get_args(annotation):
        yield from _within(argument)


def _is_table(annotation):
    return isinstance(annotation, type) and issubclass(annotation, BaseModel)


if __name__ == "__main__":
    FOLDER.mkdir(exist_ok=True)
    for file_name, describe in SNAPSHOTS.items():
        (FOLDER / file_name).write_text("".join(f"{line}\n" for line in describe()))
