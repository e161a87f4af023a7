"""The public functions. `gravida.read` and the rest are these."""
