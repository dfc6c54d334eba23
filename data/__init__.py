"""Everything that is not presentation. Never imports Textual, Rich or click."""

from . import aliases

aliases.install()
