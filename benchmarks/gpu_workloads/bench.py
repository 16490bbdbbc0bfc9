import importlib


def step(kind, device):
    module = importlib.import_module(f"with_{kind if kind in ('cupy', 'jax') else 'torch'}")
    return getattr(module, f"{kind}_step")()
