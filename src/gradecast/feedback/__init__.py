"""Lesson evaluation: weak items, the problems behind them, and measures to try."""
