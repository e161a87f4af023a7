"""scikit-learn estimators that no library offers, and the export of any to a model file."""
