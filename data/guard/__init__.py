"""The guard: caps on spend, tried on history and enforced by the plugin."""
