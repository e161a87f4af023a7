"""The pregnancies table, which a clinic calls its caseload."""
