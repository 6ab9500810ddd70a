"""Who may sign in, whose records they reach, and the log of what they saw."""
