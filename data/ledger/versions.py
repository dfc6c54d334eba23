"""The version of each stage of indexing. Raise one, and every ledger redoes that stage."""

# Of what is taken from the home: a session's record, its transcript, its sample for the fit, and
# the sizes of tool schemas. Everything else rests on these, so the whole home is read again.
TRANSCRIPT = 3

# Of what is worked out from those: calibrations, spends and facts. The store is not read for them.
REPLAY = 2
