"""The home's rule file, and rules as people type them."""

import re
from collections.abc import Iterable
from dataclasses import replace
from difflib import get_close_matches
from pathlib import Path

from ..errors import LensError
from ..files import YAML_LIMIT, read_bytes
from ..hermes.cron import read_jobs
from ..hermes.home import DEFAULT_PROFILE, Home, Profile
from ..hermes.plugin import RULES
from .rules import MODES, NAMES, REPEATS, Rule, Rules

_AMOUNT = re.compile(r"\$? ?(\d{1,3}(?:,\d{3})+(?:\.\d+)?|\d*\.?\d+(?:e\d\d?)?) ?([kmb])?")
_SUFFIXES = {None: 1, "k": 10**3, "m": 10**6, "b": 10**9}


def root_of(home: Home) -> Profile:
    """It holds the rules and the meters of all profiles."""
    return Profile.at(DEFAULT_PROFILE, home.root)


def rules_file(home: Home) -> Path:
    return home.root / RULES


def read_rules(home: Home) -> Rules:
    data = read_bytes(rules_file(home), YAML_LIMIT)
    try:
        return Rules() if data is None else Rules.read(data)
    except ValueError as error:
        raise LensError(
            f"{rules_file(home)} cannot be used: {error}. Fix it, or start again with `hermes-lens"
            " guard clear all`."
        ) from error


def owner_of(profiles: Iterable[Profile], profile: str | None, job: str | None) -> tuple[str, str]:
    """A rule's profile and job. A job is named by its id or its name."""
    if job is None:
        return profile or "", ""
    jobs = [(each.name, it) for each in profiles for it in read_jobs(each, [])]
    fits = [(name, it.id) for name, it in jobs if it.id == job]
    fits = fits or [(name, it.id) for name, it in jobs if it.name.casefold() == job.casefold()]
    if len(fits) != 1:
        cause = "Several jobs are" if fits else "No job is"
        raise LensError(f"{cause} called {job!r}. `hermes-lens cron` lists their ids.")
    return fits[0]


def with_settings(
    rules: Rules, settings: Iterable[str], owner: tuple[str, str] = ("", "")
) -> Rules:
    """Each is `RULE=VALUE`, and takes the place of that owner's rule of that name."""
    for setting in settings:
        written, is_pair, value = setting.partition("=")
        name, value = _name(written, "mode"), value.strip().lower()
        if not is_pair:
            raise LensError(f"Give {name} a value, as in session_usd=5 or mode=stop.")
        if name != "mode":
            rule = Rule(name, _limit(name, value), *owner)
            rules = replace(rules, rules=(*_others(rules, name, owner), rule))
        elif value in MODES:
            rules = replace(rules, mode=value)
        else:
            raise LensError(f"The mode is warn or stop, and not {value!r}.")
    return rules


def without(rules: Rules, names: Iterable[str], owner: tuple[str, str]) -> Rules:
    for name in (_name(written, "mode", "all") for written in names):
        if name == "mode":
            rules = replace(rules, mode="warn")
        elif name == "all":
            others = (it for it in rules.rules if any(owner) and it[2:] != owner)
            rules = replace(rules, rules=tuple(others))
        elif len(kept := _others(rules, name, owner)) < len(rules.rules):
            rules = replace(rules, rules=kept)
        else:
            there = ", ".join(map(str, rules.rules)) or "none"
            raise LensError(f"There is no rule {name} to clear. Rules that are set: {there}.")
    return rules


def _others(rules: Rules, name: str, owner: tuple[str, str]) -> tuple[Rule, ...]:
    return tuple(it for it in rules.rules if (it.name, it.profile, it.job) != (name, *owner))


def _name(written: str, *more: str) -> str:
    name = written.strip().lower().replace("-", "_")
    if name in (*NAMES, *more):
        return name
    near = get_close_matches(name, NAMES, 1)
    hint = f"Did you mean {near[0]}?" if near else f"The rules are {', '.join(NAMES)}."
    raise LensError(f"{written!r} is not a rule. {hint}")


def _limit(name: str, value: str) -> float:
    is_money = name.endswith("_usd")
    found = _AMOUNT.fullmatch(value[:40])
    limit = float(found[1].replace(",", "")) * _SUFFIXES[found[2]] if found else 0
    if is_money and 0 < limit <= 10**9:
        return limit
    least = 2 if name == REPEATS else 1
    if (
        not is_money
        and "$" not in value
        and least <= limit <= 10**14
        and abs(limit - round(limit)) < 1e-3
    ):
        return round(limit)
    examples = "5 or 0.50" if is_money else "5" if name == REPEATS else "500k or 20M"
    raise LensError(f"{value!r} is not a valid limit for {name}. Write it like {examples}.")
