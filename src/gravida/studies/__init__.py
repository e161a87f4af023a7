"""Questions asked of a cohort: whether a scorer holds there."""
