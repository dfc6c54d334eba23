"""Putting sessions that name a parent in order, so that one pass serves a chain of any length."""

from collections.abc import Hashable, Mapping
from typing import Any, TypeVar

K = TypeVar("K", bound=Hashable)
V = TypeVar("V", bound=Any)  # whatever adds and subtracts


def top_down(parents: Mapping[K, Any]) -> dict[K, K | None]:
    """Each key with its parent, and after it.

    A parent that is no key becomes None, and so does the one that would close a cycle.
    """
    ordered: dict[K, K | None] = {}
    for key, parent in parents.items():
        if parent not in parents:  # as for most
            ordered[key] = None
            continue
        line: dict[K, None] = {}
        while key in parents and key not in ordered and key not in line:
            line[key] = None
            key = parents[key]
        above = key if key in ordered else None
        for member in reversed(line):
            ordered[member] = above
            above = member
    return ordered


def sums_below(parents: Mapping[K, K], own: Mapping[K, V], nothing: V) -> dict[K, V]:
    """For each parent, the sum of `own` over all of its descendants."""
    below: dict[K, V] = {}
    for key, parent in reversed(top_down({**dict.fromkeys(parents.values()), **parents}).items()):
        tree = below.get(key, nothing) + own.get(key, nothing)
        if parent is not None:
            below[parent] = below.get(parent, nothing) + tree
        elif key in parents:  # in a cycle, each descends from all the others
            member = key
            while (member := parents[member]) != key:
                below[member] = tree - own.get(member, nothing)
    return below
