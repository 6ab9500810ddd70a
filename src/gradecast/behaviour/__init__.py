"""Coursework, platform logs and campus records, turned into indicators and traits."""
