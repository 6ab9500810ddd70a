"""Each role's home, and the pages of one student and one class."""
