"""Running a clinic: its folder, settings, server, backups, upgrades and error log."""
