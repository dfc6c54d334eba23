"""Pure functions from a transcript and its bill to the cost of each message."""
