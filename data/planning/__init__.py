"""The few changes that reach a target at the least risk, and what became of them."""
