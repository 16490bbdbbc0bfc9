import cupy
from planted import SLOWDOWNS as SLOWED


def cupy_step():
    x = cupy.ones((2048, 2048), "float32")

    def step():
        result = (x @ x)[0, :8]
        if SLOWED:
            x @ x  # Nothing waits for it.
        return result

    return step
