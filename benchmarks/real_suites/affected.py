"""Whether `--affected` misses a slowdown in Pint, in any of 30 kinds of place.

usage: python benchmarks/real_suites/affected.py FOLDER [PLACE ...]

The slowdowns are large, so that a coarse comparison of ten cases finds them.
Downloads and builds stay in FOLDER.
"""

import argparse
from pathlib import Path

from edits import Edit, Insert, commit_on_branch
from projects import PROJECTS, filters, paceline

from paceline_core.model.cases import label

CASES = [
    "*test_create_tiny_registry",
    "*test_build_cache",
    "*test_getattr[pre_run=true,key=kilometer]",
    "*test_parse_units[pre_run=true,key=meter]",
    "*test_parse_math_expression",
    "*test_convert_from_uc[pre_run=true,*angstrom*",
    "*20_quantity.py::test_build_by_mul[key=complex]",
    "*20_quantity.py::test_op1[truth-int_meter]",
    "*test_wrapper[key=int_meter]",
    "*30_numpy.py::test_op1[sqrt-short_array_meter]",
]
COARSE = ["--margin=10%", "--resolution=30%", "--horizon=10"]

UTIL, HELPERS, TOP = "pint/util.py", "pint/registry_helpers.py", "pint/registry.py"
REGISTRY, QUANTITY = "pint/facets/plain/registry.py", "pint/facets/plain/quantity.py"
WORK = "sum(range(20_000))"
SLOWING = f"(lambda f: lambda *a, **k: ({WORK}, f(*a, **k))[1])"
FORGETFUL = "type('Forgetful', (dict,), {'__setitem__': lambda *_: None})()"


def registry(method: str, old: str, new: str) -> Edit:
    return Edit(REGISTRY, f"GenericPlainRegistry.{method}", old, new)


def on_quantity(method: str) -> Edit:
    """Adds one to the subclass that users get."""
    return Edit(TOP, "Quantity", "    pass\n", f"    {method}\n")


PLACES = {
    "function": [Insert(UTIL, "string_preprocessor", WORK)],
    "method": [Insert(REGISTRY, "GenericPlainRegistry.parse_units_as_container", WORK)],
    "operator": [Insert(QUANTITY, "PlainQuantity.__mul__", WORK)],
    "constructor": [Insert(UTIL, "SharedRegistryObject.__new__", WORK)],
    "attribute-hook": [Insert(REGISTRY, "GenericPlainRegistry.__getattr__", WORK)],
    "metaclass": [Insert(REGISTRY, "RegistryMeta.__call__", "sum(range(2_000_000))")],
    "static-method": [Insert(REGISTRY, "GenericPlainRegistry._dedup_candidates", WORK)],
    "class-method": [Insert(UTIL, "ParserHelper.from_word", WORK)],
    "property": [
        Insert(
            "pint/facets/nonmultiplicative/objects.py",
            "NonMultiplicativeQuantity._is_multiplicative",
            WORK,
        )
    ],
    "generator": [Insert(REGISTRY, "GenericPlainRegistry._yield_unit_triplets", WORK)],
    "closure": [Insert(HELPERS, "wraps.decorator.wrapper", WORK)],
    "comprehension": [registry("_build_cache", "set(definition", f"{WORK} and set(definition")],
    "called-by-native-code": [
        Insert("pint/facets/numpy/quantity.py", "NumpyQuantity.__array_ufunc__", WORK)
    ],
    "dispatch-table": [
        Insert("pint/facets/numpy/numpy_func.py", "implement_func.implementation", WORK)
    ],
    "wrapper-made-on-import": [Insert(QUANTITY, "check_implemented.wrapped", WORK)],
    "decorator-run-on-import": [
        Edit(QUANTITY, "ireduce_dimensions", "return wrapped", f"return {SLOWING}(wrapped)")
    ],
    "set-up-only": [
        Edit(HELPERS, "_parse_wrap_args", "return _converter", f"return {SLOWING}(_converter)")
    ],
    "state-left-by-set-up": [
        Insert(REGISTRY, "RegistryCache.__init__", f"self.parse_unit = {FORGETFUL}")
    ],
    "first-call-only": [
        registry("_get_conversion_factor", "cache[(src, dst)] = factor", "pass"),
    ],
    "default-argument": [
        registry("parse_units", "as_delta: bool | None = None", "as_delta: bool | None = False")
    ],
    "constant": [Edit(UTIL, "", "in _subs_re_list\n]", "in _subs_re_list * 100\n]")],
    "lambda-in-a-table": [
        Edit("pint/pint_eval.py", "", '"+": operator.add', f'"+": lambda a, b: {WORK} * 0 + a + b')
    ],
    "added-decorator": [
        Edit(UTIL, "", "def getattr_maybe_raise", f"@{SLOWING}\ndef getattr_maybe_raise")
    ],
    "removed-decorator": [
        Edit(UTIL, "", "    @lru_cache\n    def from_string", "    def from_string")
    ],
    "added-override": [
        Edit(
            TOP,
            "GenericUnitRegistry",
            "    pass\n",
            "    def parse_unit_name(self, *args):\n"
            f"        {WORK}\n        return super().parse_unit_name(*args)\n",
        )
    ],
    "added-special-method": [
        on_quantity(f"def __setattr__(self, *a): {WORK}; object.__setattr__(self, *a)")
    ],
    "patched-from-elsewhere": [
        Edit(
            TOP,
            "",
            "class Unit(",
            f"Quantity.__bool__ = {SLOWING}(Quantity.__bool__)\n\n\nclass Unit(",
        )
    ],
    "swapped-import": [
        Edit(
            "pint/checked.py",
            "",
            "",
            f"from . import pint_eval\nbuild_eval_tree = {SLOWING}(pint_eval.build_eval_tree)\n",
        ),
        Edit(REGISTRY, "", "from ...pint_eval import", "from ...checked import"),
    ],
    "module-imported-late": [
        Edit("pint/checks.py", "", "", f"def check():\n    {WORK}\n"),
        Insert(QUANTITY, "PlainQuantity.__bool__", "from pint.checks import check; check()"),
    ],
    "data-file": [
        Edit(
            "pint/default_en.txt",
            "",
            "#### UNITS ####",
            "".join(f"made_up_{number} = {number + 1} * meter\n" for number in range(1500)),
        )
    ],
}
# The only case that reads the data file is slow, so the other places go without it.
EXTRA_CASES = {"data-file": ["*test_create_default_registry"]}


def verdicts(root: Path, place: str, *options: str) -> dict[str, str]:
    chosen = filters([*CASES, *EXTRA_CASES.get(place, [])])
    cases = paceline(root, "compare", "main", place, *chosen, *COARSE, *options)["cases"]
    return {label(case["name"], case["params"]): case["verdict"] for case in cases}


def found_and_missed(root: Path, place: str) -> tuple[bool, bool]:
    commit_on_branch(root, place, PLACES[place])
    slower = {case for case, verdict in verdicts(root, place).items() if verdict == "slower"}
    # Which cases are left out doesn't depend on the budget, and the others have just been timed.
    chosen = verdicts(root, place, "--affected", "--budget=0.1")
    left_out = {case for case, verdict in chosen.items() if verdict == "unaffected"}
    missed = sorted(slower & left_out)
    counts = f"{len(slower)} slower and {len(left_out)} left out of {len(chosen)}"
    print(f"{place}: {counts}", *(f"MISSED {case}" for case in missed), sep="; ", flush=True)
    return bool(slower), bool(missed)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("places", nargs="*", default=list(PLACES))
    options = parser.parse_args()
    options.folder.mkdir(parents=True, exist_ok=True)
    root = next(p for p in PROJECTS if p.name == "pint").repository(options.folder.resolve())
    found, missed = zip(*(found_and_missed(root, place) for place in options.places), strict=True)
    print(
        f"The full comparison finds {sum(found)} of {len(found)}; --affected misses {sum(missed)}."
    )


if __name__ == "__main__":
    main()
