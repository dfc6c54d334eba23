"""Explaining the bill: what changed, a plan's use, and what a text or a tool's target cost."""
