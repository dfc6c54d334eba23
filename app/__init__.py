"""Entry points: the commands, the explorer, and what runs beside Hermes."""
