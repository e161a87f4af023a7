"""File formats: each turns a file's bytes into a grid of cells."""
