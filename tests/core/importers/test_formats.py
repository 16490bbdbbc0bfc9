import inspect
import pkgutil

import pytest

from paceline_core.importers import formats
from paceline_core.importers.read import FORMATS, Format


def test_every_module_of_formats_is_registered_once():
    modules = pkgutil.iter_modules(formats.__path__, f"{formats.__name__}.")
    assert sorted(each.__name__ for each in FORMATS) == sorted(each.name for each in modules)
    assert len({each.TITLE for each in FORMATS}) == len(FORMATS)


@pytest.mark.parametrize("module", FORMATS, ids=lambda module: module.TITLE)
@pytest.mark.parametrize("function", ["fits", "read"])
def test_every_format_meets_the_protocol(module, function):
    wanted = inspect.signature(getattr(Format, function))
    without_self = wanted.replace(parameters=list(wanted.parameters.values())[1:])
    assert inspect.signature(getattr(module, function)) == without_self
