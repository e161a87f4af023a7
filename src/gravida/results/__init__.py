"""What studies and validations produce, as data. `studies` makes it, and `reports` prints it."""
