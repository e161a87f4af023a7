"""Meters', sensors' and apps' own exports. A new one is a module here, and a line in `known`."""
