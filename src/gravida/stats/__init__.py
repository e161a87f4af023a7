"""Arrays in, an evaluation with intervals out. Nothing here knows of diabetes."""
