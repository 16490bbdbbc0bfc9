import jax
from planted import SLOWDOWNS as SLOWED


def jax_step():
    x, product = jax.numpy.ones((4096, 4096)), jax.jit(lambda a: (a @ a).mean())

    def step():
        result = product(x)
        if SLOWED:
            product(x)  # Nothing waits for it.
        return result

    return step
