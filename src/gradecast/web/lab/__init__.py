"""Networks on a person's own table."""
