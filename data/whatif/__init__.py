"""Stored conversations, replayed under other settings. One file for each family of keys."""
