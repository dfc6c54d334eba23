"""A provider's own export of the bill, and why it differs from ours."""
