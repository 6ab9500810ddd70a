"""Exporting all that is held on one student, and erasing students from everything that is held."""
