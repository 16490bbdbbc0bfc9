"""The winner as a zip that runs without Paceline."""

import json
import zipfile
from pathlib import Path

from paceline_worker.search import backends
from paceline_worker.search.candidates import Candidate, settings_of
from paceline_worker.search.context import SearchContext
from paceline_worker.search.report import Report

_RUN = '''"""Runs the model, and checks that it answers as it did in the search.

With Python {python}: pip install -r requirements.txt && python run.py
"""

import json
from pathlib import Path

import numpy as np


{load}


if __name__ == "__main__":
    here = Path(__file__).resolve().parent
    settings = json.loads((here / "settings.json").read_text())
    run = load(here / "model", settings)
    outputs = run(dict(zip(settings["inputs"], np.load(here / "inputs.npz").values())))
    for found, expected in zip(outputs, np.load(here / "outputs.npz").values()):
        np.testing.assert_allclose(found, expected, rtol=1e-4, atol=1e-4 * np.abs(expected).max())
    print("The outputs match the search's. Shapes:", *map(np.shape, outputs))
'''


def write_bundle(
    file: Path, context: SearchContext, winner: Candidate, report: Report, page: str
) -> None:
    """The winner must be the last to have been checked, as that leaves its inputs and outputs."""
    environment = winner.variant.environment
    with context.process_group() as group:
        installed = context.call(group, environment, "installed")
    texts = {
        "run.py": _RUN.format(
            python=installed["python"], load=backends.load_source(environment.backend)
        ),
        "settings.json": json.dumps(settings_of(winner, context.inputs), indent=2),
        "requirements.txt": "".join(f"{line}\n" for line in installed["requirements"]),
        "report.json": report.model_dump_json(indent=2),
        "report.html": page,
    }
    draft = file.with_name(f".{file.name}.part")
    try:
        with zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as bundle:
            for name, text in texts.items():
                bundle.writestr(name, text)
            for name in ("inputs.npz", "outputs.npz"):
                bundle.write(context.folder / name, name)
            for each in sorted(context.files(winner.variant).iterdir()):
                bundle.write(each, f"model/{each.name}")
        draft.replace(file)
    finally:
        draft.unlink(missing_ok=True)
