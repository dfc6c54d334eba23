"""Reusable pieces of the explorer."""
