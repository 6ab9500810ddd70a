"""Runs of the forecast: the wizard, its stages, and how each run turned out."""
