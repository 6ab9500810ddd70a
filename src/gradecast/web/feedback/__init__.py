"""Lesson evaluation: rounds, anonymous answers, their results, and the teacher's reply."""
