"""Seeded cohorts and clinics. Every id starts with SIM-, and no figure is a real woman's."""
