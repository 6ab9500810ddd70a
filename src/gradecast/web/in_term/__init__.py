"""The term so far: uploads of coursework and activity, and the pages that follow a class week by week."""
