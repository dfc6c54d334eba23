"""Stored conversations, replayed under other settings. Each key is a class in `settings`."""
