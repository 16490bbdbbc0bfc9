"""Numbers as people read them."""

import math

MISSING = "–"


def number(value: float | None, *, like: float | None = None, signed: bool = False) -> str:
    """Four significant digits of `like`, so that a difference lines up with its operands."""
    if value is None:
        return MISSING
    scale = abs(like or value)
    sign = "+" if signed else ""
    if scale and not 1e-6 < scale < 1e15:
        return f"{value:{sign}.3e}"
    decimals = max(0, 3 - math.floor(math.log10(scale))) if scale else 0
    return f"{value:{sign}z,.{decimals}f}"


def percent(fraction: float | None, decimals: int = 2) -> str:
    return MISSING if fraction is None else f"{fraction:+z,.{decimals}%}"


def interval(bounds: tuple[float, float] | None) -> str:
    return f"{percent(bounds[0], 1)} to {percent(bounds[1], 1)}" if bounds else MISSING


def milliseconds(value: float | None) -> str:
    if value is None:
        return MISSING
    if value >= 999.5:
        return f"{value / 1000:.2f} s"
    return f"{value:.3g} ms" if value >= 0.9995 else f"{value * 1000:.3g} µs"


def size(count: float | None) -> str:
    if count is None:
        return MISSING
    return f"{count / 1e9:.2f} GB" if count >= 1e9 else f"{count / 1e6:.0f} MB"
