"""Files in, tidy tables and problems out."""
