"""Offering the tokenizer's vocabulary: once, in passing, and downloaded only when asked for."""

from textual.content import Content

from ..data import paths
from ..data.errors import LensError
from ..data.files import write_atomic
from ..data.replay import vocabulary
from ..screens.base import LensScreen
from ..widgets.dialogs import Confirm

OFFER = "Sizes are estimated from byte lengths. Press T to install the tokenizer and count them."
_TERMS = (
    "This downloads the o200k_base vocabulary (3.6 MB) from its publisher, checks its hash and "
    "keeps it with hermes-lens's own files. Nothing about your home is sent.\n\n"
    "Without a network: hermes-lens tokenizer install --from FILE"
)


def is_due() -> bool:
    """True once. An offer that cannot be remembered is not made, or it would come every time."""
    memo = paths.data_dir() / "tokenizer-offered"
    if vocabulary.is_installed() or memo.exists():
        return False
    try:
        write_atomic(memo, b"")
    except OSError:
        return False
    return True


def confirm_and_install(screen: LensScreen) -> None:
    async def install() -> None:
        dialog = Confirm("Install the tokenizer?", Content(_TERMS), "Download")
        if not await screen.app.push_screen_wait(dialog):
            return
        tell, shell = screen.tell, screen.shell
        tell("Downloading the vocabulary…")
        try:
            await screen.ask(vocabulary.install, None)
        except (LensError, OSError) as error:
            tell(str(error), failed=True)
        else:
            tell("The tokenizer is installed. The sessions are being counted again.")
            shell.home_changed()

    if vocabulary.is_installed():
        screen.tell("The tokenizer is installed already.")
    else:
        screen.app.run_worker(install(), group="tokenizer")
