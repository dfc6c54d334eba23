"""Worker lanes: narrow work, sent to a cheap model in a Hermes profile of its own."""

REVIEWER, WORKER = "code-review", "code-worker"
LANES = (REVIEWER, WORKER)
LANE_OF = {"review": REVIEWER, "log": REVIEWER, "pr": REVIEWER, "fix": WORKER}
