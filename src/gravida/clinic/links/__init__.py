"""Links to other programs."""
