"""Fitted estimators as the steps of a model file."""
