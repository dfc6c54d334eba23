"""Editing a list of names by what was added and removed, so that no other entry is lost."""

from collections.abc import Callable, Collection, Sequence
from typing import Any

from ..errors import LensError
from ..hermes.lists import entries_of
from ..hermes.variables import spell_variables, variables_in


def edited_list(
    stored: object,
    seen: Collection[str],
    wanted: Sequence[str],
    where: str,
    meaning: Callable[[Any], str] = str,
) -> list[Any]:
    """`stored`, changed as `seen` was into `wanted`. Each entry that stays keeps its spelling.

    `meaning` gives the name that an entry stands for.
    """
    entries = entries_of(stored)
    if entries is None:
        raise LensError(f"{where} is not a list of names. Make it one first.")
    removed = [entry for entry in entries if meaning(entry) in set(seen).difference(wanted)]
    if names := variables_in(removed):
        raise LensError(f"{where} takes that entry from {spell_variables(names)}. Edit it by hand.")
    present = {*seen, *map(meaning, entries)}
    kept = [entry for entry in entries if entry not in removed]
    return kept + [name for name in wanted if name not in present]
