"""docs/commands.md, made from the same definitions as `--help`."""

import inspect
import re

import click

from hermes_lens.app.cli import cli
from hermes_lens.app.commands import SECTIONS, load

from . import DOCS, REWRITE

PAGE = DOCS / "commands.md"
OPENING = f"""\
<!-- Written by `{REWRITE}`. Edit a command's help, not this page. -->
# Commands

This page lists every command and option, as `hermes-lens COMMAND --help` does. `hermes-lens` alone
opens [the explorer](explorer.md), or prints the report when its output is piped.
[Scripts and scheduled runs](scripts.md) has each command's JSON, the exit statuses and the
environment variables.

## Options of every command

You can give these before or after the command's name."""
SHARED = [it for it in cli.params if isinstance(it, click.Option) and it.name != "version"]


def with_subcommands(name, command):
    yield name, command
    for word, subcommand in getattr(command, "commands", {}).items():
        yield from with_subcommands(f"{name} {word}", subcommand)


def commands(section):
    for name, *_ in SECTIONS[section]:
        yield from with_subcommands(name, load(name))


def page():
    parts = [OPENING, _option_list(SHARED, cli)]
    for section in SECTIONS:
        parts.append(f"## {section}")
        for name, command in commands(section):
            parts += _described(name, command)
    return "\n\n".join(filter(None, parts)) + "\n"


def _described(name, command):
    context = click.Context(command)
    arguments = [word for it in command.params for word in it.get_usage_pieces(context)]
    own = [it for it in command.params if isinstance(it, click.Option) and it not in SHARED]
    paragraphs = inspect.cleandoc(command.help).replace("\b\n", "").split("\n\n")
    yield f"### `{' '.join([name, *arguments])}`"
    yield from map(_prose, paragraphs)
    yield _option_list(own, command)
    yield f"Example: `hermes-lens {command.example}`"


def _option_list(options, command):
    context = click.Context(command)
    return "\n".join(_option_line(it, context) for it in options if not it.hidden)


def _option_line(option, context):
    """Built from the option's fields, since click's own layout differs between its releases."""
    spelling = option.opts[0]
    if not option.is_flag:
        spelling += f" {option.make_metavar(context)}"
    words = option.help or ""
    if option.show_default:
        words += f" [default: {option.default}]"
    words = re.sub(r"\[default: (.+)]", r"Default: \1.", words)
    return f"- `{spelling}`: {_prose(words)}{' Required.' if option.required else ''}"


def _prose(text):
    """One line of Markdown, in which options stand out as code."""
    pieces = " ".join(text.split()).split("`")
    pieces[::2] = [re.sub(r"(?<!\S)--[a-z][a-z-]*", r"`\g<0>`", it) for it in pieces[::2]]
    return "`".join(pieces)
