"""What every test's backend would otherwise work out anew. None of it holds a test's data."""

import contextlib

from sqlalchemy import Engine, event


class _Statements(dict):
    """SQLAlchemy keys compiled statements by the dialect object, and each engine has its own."""

    def get(self, key, default=None):
        return super().get((key[0].name, *key[1:]), default)

    def __setitem__(self, key, compiled):
        super().__setitem__((key[0].name, *key[1:]), compiled)


@contextlib.contextmanager
def shared_statements():
    """Meanwhile, a statement is compiled once for each kind of database."""
    statements = _Statements()

    def share(connection):
        connection.execution_options(compiled_cache=statements)

    event.listen(Engine, "engine_connect", share)
    yield
    event.remove(Engine, "engine_connect", share)


class SharedRouters:
    """FastAPI analyses a router's routes, and writes them up, for each application anew."""

    def __init__(self, model):
        """`model` is an application that no test gets."""
        self._model = model

    def lend_to(self, app):
        """Routes that the application defines for itself, which may hold its backend, stay."""
        for index, (own, shared) in enumerate(zip(app.routes, self._model.routes, strict=True)):
            if getattr(own, "original_router", own) is getattr(shared, "original_router", shared):
                app.routes[index] = shared
        app.openapi = self._model.openapi
        return app
