"""Cohorts: tables with a row for each woman, for scores and studies."""
