"""Keeping our folder for a home with that home, when it or one of its profiles moves.

The folder is named after the home's path. `record` notes there what the home is like, and `follow`
uses that to hand the folder on. `signs` stands in for the record in a folder that has none yet.
"""
