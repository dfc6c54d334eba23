"""Our index of a home, its incremental refresh, and the queries on it."""
