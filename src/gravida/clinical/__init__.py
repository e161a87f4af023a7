"""Clinical arithmetic and vocabulary. Guideline numbers live in TOML, with their source."""
