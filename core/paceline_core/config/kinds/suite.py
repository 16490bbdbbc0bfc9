"""The built-in suites that `[measure]` names."""

from collections.abc import Iterator

from paceline_core.config.catalog import SuiteOptions, suite_cases
from paceline_core.config.project_file import ProjectFile
from paceline_core.model.cases import Case, Device, Size


def discover(project: ProjectFile, device: Device, size: Size) -> Iterator[Case]:
    for suite in dict.fromkeys(project.measure.suites):
        yield from suite_cases(suite, size, device, project.suite.get(suite, SuiteOptions()))
