"""A whole site in one file, which restores into either database."""
