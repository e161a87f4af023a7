"""Glucose readings, from any table or device's export."""
