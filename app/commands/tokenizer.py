"""`tokenizer install`: the vocabulary that makes token counts exact."""

from pathlib import Path

import click

from ...data.lens import Lens
from ..options import Group, pass_run
from ..output import emit
from ..run import Run


@click.group(cls=Group, example="tokenizer install")
def tokenizer() -> None:
    """Count tokens with tiktoken in place of estimating them from bytes."""


@tokenizer.command(example="tokenizer install --from o200k_base.tiktoken")
@click.option(
    "--from",
    "source",
    type=click.Path(path_type=Path, readable=False),
    metavar="FILE",
    help="Copy this file, and leave the network alone.",
)
@pass_run
def install(run: Run, source: Path | None) -> None:
    """Download the o200k_base vocabulary (3.6 MB), check its hash, and keep it."""
    path = Lens.install_tokenizer(source)
    done = [f"Installed {path}. The next run counts every session again."]
    emit(run, {"installed": True, "path": str(path)}, done)
