"""The Cleanup screen: the self-audit, its cures, and their history."""
