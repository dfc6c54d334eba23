"""The only code that knows Hermes's formats and versions."""
