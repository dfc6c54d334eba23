"""Our index of a home, and the queries on it."""
