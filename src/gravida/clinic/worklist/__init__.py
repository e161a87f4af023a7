"""The morning list in the clinic: its cache, contacts, snapshots and logbook."""
