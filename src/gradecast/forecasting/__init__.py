"""Marks and fail risk for each student and course, with reasons, and the replay that tests them."""
