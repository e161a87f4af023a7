"""Published scores and fitted models, as one kind of scorer that needs only NumPy."""
