"""The shares and the wording of a row and of a finding, for text, JSON, screens and HTML alike."""
