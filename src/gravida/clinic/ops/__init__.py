"""Running a clinic: its folder, settings, server, backups and error log."""
