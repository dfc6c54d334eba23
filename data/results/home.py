"""A home, its profiles, and our settings."""

from ..hermes.home import Home, HomeNotFound, Profile
from ..settings import Settings

__all__ = ["Home", "HomeNotFound", "Profile", "Settings"]
