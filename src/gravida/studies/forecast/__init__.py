"""The forecast study, whose rows are windows and whose outcome is a share."""
