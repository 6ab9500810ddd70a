"""Electives: a student's list and plan, and the office's outcome matrices and course ratings."""
