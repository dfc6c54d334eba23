"""`tokenizer install`: the vocabulary that makes token counts exact."""

from pathlib import Path

import click

from ...data.lens import Lens
from ..options import Group, pass_run
from ..output import emit
from ..run import Run


@click.group(cls=Group, example="tokenizer install")
def tokenizer() -> None:
    """Install a tokenizer, so that message sizes are counted and not estimated from bytes.

    Totals come from your provider either way. The tokenizer makes the breakdown more exact.
    """


@tokenizer.command(example="tokenizer install --from o200k_base.tiktoken")
@click.option(
    "--from",
    "source",
    type=click.Path(path_type=Path, readable=False),
    metavar="FILE",
    help="Install from this file instead of downloading it.",
)
@pass_run
def install(run: Run, source: Path | None) -> None:
    """Download the o200k_base tokenizer (3.6 MB), verify it, and keep it for later runs."""
    path = Lens.install_tokenizer(source)
    done = [f"Installed {path}. The next run counts every session again."]
    emit(run, {"installed": True, "path": str(path)}, done)
