"""Tells the tests that need a server, a browser or MXNet from those that `make quick` runs.

A server is whatever listens on a port, the stand-ins for GitHub and others too.
What can't be seen from outside a test takes `@pytest.mark.slow`. That is mostly the package index,
which a project's `requirements` need, and its `build` too, for pip.
"""

import pytest

_FIXTURES = {
    "postgres",
    "other_kind",
    "redis_url",
    "gitea",
    "browser",
    "mxnet_python",
    "mxnet2_python",
    "torch_python",
}
_CALLS = {"serve", "chromium", "running_postgres", "running_redis", "running_gitea"}
_CALLS |= {"running_github", "running_gitlab", "running_git_server", "running_http_server", "stock"}
_CALLS |= {"running_proxy"}

_quick_test = None


def is_slow(item):
    """Whether it, or a fixture of its, is or starts such a thing, or a parameter names one."""
    parameters = item.callspec.params.values() if hasattr(item, "callspec") else ()
    named = {word for value in parameters if isinstance(value, str) for word in value.split()}
    fixtures = [each[-1].func for each in item._fixtureinfo.name2fixturedefs.values()]
    calls = {name for each in (item.function, *fixtures) for name in each.__code__.co_names}
    return bool(_FIXTURES & {*item.fixturenames, *named} or _CALLS & calls)


def note_running(item):
    global _quick_test
    _quick_test = None if item.get_closest_marker("slow") else item


def only_in_slow_tests(what):
    """Called by whatever starts a service, so that none creeps into `make quick`."""
    if _quick_test:
        pytest.fail(f"{_quick_test.name} needs {what}. Mark it with @pytest.mark.slow.")
