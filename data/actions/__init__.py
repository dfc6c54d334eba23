"""The one path of every change: plan, confirm, re-check, journal, apply, undo."""
