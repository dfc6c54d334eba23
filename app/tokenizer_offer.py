"""Offering the tokenizer's vocabulary: once, in passing, and downloaded only when asked for."""

from textual.content import Content

from ..data.lens import Lens
from ..data.results import LensError
from ..screens.base import LensScreen
from ..widgets.dialogs import Confirm

OFFER = "Sizes are estimated from byte lengths. Press T to install the tokenizer and count them."
_TERMS = (
    "This downloads the o200k_base vocabulary (3.6 MB) from its publisher, checks its hash and "
    "keeps it with hermes-lens's own files. Nothing about your home is sent.\n\n"
    "Without a network: hermes-lens tokenizer install --from FILE"
)


def confirm_and_install(screen: LensScreen) -> None:
    async def install() -> None:
        dialog = Confirm("Install the tokenizer?", Content(_TERMS), "Download")
        if not await screen.app.push_screen_wait(dialog):
            return
        tell, shell = screen.tell, screen.shell
        tell("Downloading the vocabulary…")
        try:
            await screen.ask(Lens.install_tokenizer)
        except (LensError, OSError) as error:
            tell(str(error), failed=True)
        else:
            tell("The tokenizer is installed. The sessions are being counted again.")
            shell.home_changed()

    if Lens.has_tokenizer():
        screen.tell("The tokenizer is installed already.")
    else:
        screen.app.run_worker(install(), group="tokenizer")
