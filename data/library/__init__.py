"""The methods of `Lens`, a group to a file.

Each imports what it needs when it is called, so that a warm question loads little.
"""
