"""Which of the worker's environment variables a commit's code inherits."""

import os
import re
from fnmatch import fnmatchcase

from paceline_core.git.command import REPOSITORY_VARIABLES
from paceline_core.settings import load_settings

# Whoever knows such an address can write to what all workers build from.
CCACHE_REMOTES = ("CCACHE_REMOTE_STORAGE", "CCACHE_SECONDARY_STORAGE")

_OURS = re.compile(r"PACELINE_|_?CELERY|_MP_FORK|GIT_CONFIG_")
_OUR_SECRETS = re.compile(r"(PACELINE_|CELERY_).*(TOKEN|BROKER_URL|DATABASE_URL)")
_SECRET_NAME = re.compile(
    r"PASS(WORD|WD|PHRASE|CODE|FILE)|SECRET|CREDENTIAL|WEBHOOK|CONN(ECTION)?_?STR|AUTHORIZATION"
    r"|((?<!TIK)TOKEN|KEY|_PWD|(SSH|PG|DB)PASS)\d*(_|$)"
    r"|(^|_)(PASS|PW|PAT|O?AUTH|CREDS|KEYS|JWT|BEARER|DSN|COOKIE|BROKER|(OP|BW)_SESSION)\d*(_|$)"
)
_SECRET_VALUE = re.compile(
    r"://[^/\s]*:[^/\s]+@|https?://[^/\s]+@|PRIVATE KEY( BLOCK)?-----"
    r"|(?i:(password|[;?&]pwd|[?&](\w*token|sig|api_?key))=[^\s;&])"
    r"|^(gh[pousr]_|github_pat_|glpat-|xox[abp]-|hf_)[\w-]{30}"
)
# Frameworks have switches and amounts, such as ..._FUSION_PASS=0 and MAX_TOKEN_LEN=512.
_SETTING = re.compile(
    r"(?i)[^=]*=(\d?|true|false|on|off|yes|no)"
    r"|(\w*_)?(MAX|MIN|NUM|LEN|LENGTH|SIZE|COUNT|DIM|LIMIT|BUDGET|TIMEOUT|ID)(_\w*)?=\d{1,6}"
)
_SHORTEST_SECRET = 8  # A shorter one would turn up in other values by chance.
_FOR_INSTALLS = re.compile(r"(?i)UV_.*|PIP_.*|(HTTPS?|ALL)_PROXY|SSH_AUTH_SOCK")
# These would let both sides import the same code, or send an install somewhere else.
_REDIRECTING = {
    "PYTHONPATH",
    "PYTHONHOME",
    "PYTHONPYCACHEPREFIX",
    "VIRTUAL_ENV",
    "CONDA_PREFIX",
    "UV_PYTHON",
    "UV_SYSTEM_PYTHON",
    "UV_PROJECT_ENVIRONMENT",
    "PIP_TARGET",
    "PIP_PREFIX",
    "PIP_USER",
    "MXNET_LIBRARY_PATH",
    "PYTHONDONTWRITEBYTECODE",  # Harmless, but every round would compile its imports anew.
}


def inherited_variables(*, installing: bool = False) -> dict[str, str]:
    """This process's environment without its secrets. Installs keep their index credentials."""
    withheld = {*secret_variables(installing=installing), *_REDIRECTING, *REPOSITORY_VARIABLES}
    return {
        name: value
        for name, value in os.environ.items()
        if name not in withheld and not _OURS.match(name)
    }


def secret_variables(*, installing: bool = False) -> list[str]:
    """The names, other than Paceline's own, of those that are taken for secrets."""
    settings = load_settings()
    own_secrets = [
        value
        for name, value in os.environ.items()
        if _OUR_SECRETS.fullmatch(name) and len(value) >= _SHORTEST_SECRET
    ]

    def is_secret(name: str, value: str) -> bool:
        if name in CCACHE_REMOTES or _is_listed(name, settings.hide_variables):
            return True
        if any(secret in value for secret in own_secrets):
            return True
        if _is_listed(name, settings.pass_variables) or _SETTING.fullmatch(f"{name}={value}"):
            return False
        if installing and _FOR_INSTALLS.fullmatch(name):
            return False
        return bool(_SECRET_NAME.search(name.upper()) or _SECRET_VALUE.search(value))

    others = {name: value for name, value in os.environ.items() if not _OURS.match(name)}
    return sorted(name for name, value in others.items() if is_secret(name, value))


def explain_withheld(text: str, *, installing: bool = False) -> list[str]:
    """A sentence for each secret that a command or an error's message names."""
    words = set(re.findall(r"\w+", text))
    return [
        f"{name} is withheld from measured code as a secret. If it is needed, and all who can "
        "have code measured may read it, name it in the worker's PACELINE_PASS_VARIABLES."
        for name in secret_variables(installing=installing)
        if name in words and name not in CCACHE_REMOTES
    ]


def _is_listed(name: str, patterns: str | None) -> bool:
    listed = (patterns or "").upper().replace(",", " ").split()
    return any(fnmatchcase(name.upper(), pattern) for pattern in listed)
