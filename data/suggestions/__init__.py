"""Model-written suggestions: aggregates go out through the user's `hermes`, and replies are
checked, scored and kept as findings. A reply is only ever data."""
