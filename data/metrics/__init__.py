"""The bill as Prometheus counters, for node_exporter's textfile collector."""
