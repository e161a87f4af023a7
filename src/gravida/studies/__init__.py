"""Questions asked of a cohort: whether a scorer holds there, and which model to fit to it."""
