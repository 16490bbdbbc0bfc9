"""Sampled stacks, written as text."""

from collections import Counter

from paceline_core.statistics.stacks import Frame, Place, Stacks

_EDITS = {"~": "elsewhere", "!": "here", "+": "whole"}


def _frame(text):
    """`name:line`. A changed function's ends in ! on an affected line, ~ on another, + if new."""
    name, line = text.rstrip("~!+").split(":")
    place, edit = Place("a.py", name), _EDITS.get(text[-1])
    return Frame(place, int(line), place, edit) if edit else Frame(place, int(line))


def stacks(base, head):
    """Each maps stacks to counts of samples, which stand for a millisecond each."""
    counts = {
        side: Counter({tuple(map(_frame, text.split())): count for text, count in own.items()})
        for side, own in (("base", base), ("head", head))
    }
    return Stacks.of(counts, {side: own.total() for side, own in counts.items()})
