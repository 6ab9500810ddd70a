"""Warnings as cases, from the draft to the notice, the talks and the lifting."""
