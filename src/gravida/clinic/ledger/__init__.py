"""The ledger: the only way to change a woman's record, and the projections that follow from it."""
