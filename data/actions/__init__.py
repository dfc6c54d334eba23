"""The one path of every change: plan, preview, confirm, re-check, journal, apply, undo.

Build changes with `write_file`, `set_config`, `set_job`, `add_job`, `quarantine` or
`close_sessions`, put them in a `Plan`, and hand that to `engine.apply`. A new kind of change is a
subclass of `Change` in a file of its own, named once in `journal.Kind`. A new cure for `clean` is
a function that returns a plan, named once in `areas.AREAS`.
"""
