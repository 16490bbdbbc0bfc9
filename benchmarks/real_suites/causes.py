"""Plants ten kinds of slowdown in Pint's source, and counts those whose function is named first.

Each commit also makes a harmless edit to another function that the case runs.

usage: python benchmarks/real_suites/causes.py FOLDER [KIND ...]

Downloads and builds stay in FOLDER.
"""

import argparse
import time
from pathlib import Path
from typing import NamedTuple

from edits import Edit, commit_on_branch
from projects import PROJECTS, filters, paceline

from paceline_core.results import Operator

UTIL, REGISTRY = "pint/util.py", "pint/facets/plain/registry.py"


class Slowdown(NamedTuple):
    case: str
    guilty: Edit
    innocent: Edit


def in_registry(method: str, old: str, new: str) -> Edit:
    return Edit(REGISTRY, f"GenericPlainRegistry.{method}", old, new)


PARSE_NAME = "*test_parse_unit_name[pre_run=true,key=kilometer]"
PARSE_UNITS = "*test_parse_units[pre_run=true,key=kilometer]"
EXPRESSION = "*test_parse_expression[pre_run=true,key=meter]"
CONVERT = "*test_convert_from_uc[pre_run=true,*angstrom*"
BUILD_CACHE = "*test_build_cache"

# The harmless edits. Some are on the very line that leads to the guilty function.
NAME_CALLER = in_registry(
    "parse_unit_name", "triplets(unit_name, case_s", "triplets(unit_name, case_sensitive=case_s"
)
TRIPLETS = in_registry("_yield_unit_triplets", "len(name) == 1", "1 == len(name)")
UNITS_CALLER = in_registry("parse_units", "as_delta, case_s", "as_delta, case_sensitive=case_s")
EXPRESSION_CALLER = in_registry("parse_expression", "if not input_string", 'if input_string == ""')
CONVERTER = in_registry("_convert", "value = value * factor", "value = factor * value")
CACHE_BUILDER = in_registry("_build_cache", '"[" in unit_name', 'unit_name.count("[")')
PREPROCESSOR = Edit(UTIL, "string_preprocessor", '.replace(",", "")', '.replace(",", "", -1)')

SLOWDOWNS = {
    "cache-dropped": Slowdown(
        CONVERT,
        in_registry(
            "_get_conversion_factor",
            "        try:\n            return cache[(src, dst)]\n"
            "        except KeyError:\n            pass\n",
            "",
        ),
        CONVERTER,
    ),
    "called-twice": Slowdown(
        PARSE_NAME,
        in_registry(
            "parse_unit_name",
            "        return self._dedup",
            "        if not list(self._yield_unit_triplets(unit_name, case_sensitive)):\n"
            "            return ()\n        return self._dedup",
        ),
        TRIPLETS,
    ),
    "new-helper": Slowdown(
        PARSE_UNITS,
        in_registry(
            "parse_units_as_container",
            "        return self._parse_units_as_container(input_string, as_delta, case_sensitive)",
            "        self._check_text(input_string)\n"
            "        return self._parse_units_as_container(input_string, as_delta, case_sensitive)"
            "\n\n    def _check_text(self, text):\n"
            "        for character in text:\n"
            "            if not character.isprintable():\n"
            "                raise ValueError(text)",
        ),
        UNITS_CALLER,
    ),
    "linear-search": Slowdown(
        BUILD_CACHE,
        in_registry("_yield_unit_triplets", "name in self._units:", "name in list(self._units):"),
        CACHE_BUILDER,
    ),
    "deep-copy": Slowdown(
        BUILD_CACHE,
        in_registry(
            "_get_root_units",
            "_recurse(input_units, 1",
            "_recurse(copy.deepcopy(input_units), 1",
        ),
        NAME_CALLER,
    ),
    "needless-sort": Slowdown(
        PARSE_NAME,
        in_registry(
            "_yield_unit_triplets",
            "in itertools.product(self._suffixes, self._prefixes):",
            "in sorted(itertools.product(self._suffixes, self._prefixes), key=lambda p: p[0]):",
        ),
        NAME_CALLER,
    ),
    "regex-recompiled": Slowdown(
        EXPRESSION,
        Edit(
            UTIL,
            "string_preprocessor",
            '    input_string = _pretty_exp_re.sub(r"**(\\1)", input_string)',
            "    re.purge()\n"
            '    input_string = re.sub(_pretty_exp_re.pattern, r"**(\\1)", input_string)',
        ),
        EXPRESSION_CALLER,
    ),
    "eager-logging": Slowdown(
        EXPRESSION,
        in_registry(
            "_eval_token",
            "        token_type = token[0]\n",
            '        logger.debug(f"Evaluating {token!r} among {sorted(self._prefixes)}")\n'
            "        token_type = token[0]\n",
        ),
        PREPROCESSOR,
    ),
    "hash-recomputed": Slowdown(
        CONVERT,
        Edit(
            UTIL,
            "UnitsContainer.__hash__",
            "        if self._hash is None:\n    ",
            "",
        ),
        CONVERTER,
    ),
    "file-system-call": Slowdown(
        PARSE_UNITS,
        in_registry(
            "_parse_units_as_container",
            "        cache = self._cache.parse_unit\n",
            '        if pathlib.Path("units.override").exists():\n'
            "            self._cache.parse_unit.clear()\n"
            "        cache = self._cache.parse_unit\n",
        ),
        UNITS_CALLER,
    ),
}


def is_named_first(root: Path, kind: str) -> bool:
    slowdown, started = SLOWDOWNS[kind], time.monotonic()
    commit_on_branch(root, kind, [slowdown.guilty, slowdown.innocent])
    (case,) = paceline(root, "compare", "main", kind, *filters([slowdown.case]))["cases"]
    first = next((Operator(**each) for each in case["operators"]), None)
    guilty = (slowdown.guilty.file, slowdown.guilty.function)
    right = bool(first and (first.file, first.name) == guilty)
    named = f"{first.label}, {first.share:.0%}" if first else case["reason"]
    print(
        f"{'right' if right else 'WRONG'} {kind}: {case['verdict']} by {case['change'] or 0:+.0%} "
        f"in {time.monotonic() - started:.0f} s; {named}",
        flush=True,
    )
    return right


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("kinds", nargs="*", default=list(SLOWDOWNS))
    options = parser.parse_args()
    options.folder.mkdir(parents=True, exist_ok=True)
    root = next(p for p in PROJECTS if p.name == "pint").repository(options.folder.resolve())
    right = sum(is_named_first(root, kind) for kind in options.kinds)
    print(f"The guilty function is named first for {right} of {len(options.kinds)} slowdowns.")


if __name__ == "__main__":
    main()
