"""A home, its profiles and its ledger, and our settings."""

from ..hermes.home import Home, HomeNotFound, Profile
from ..ledger.ledger import Ledger
from ..settings import Settings

__all__ = ["Home", "HomeNotFound", "Ledger", "Profile", "Settings"]
