"""What to change: the findings, their evidence, and the what-if panel."""
