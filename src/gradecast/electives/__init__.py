"""Course ratings for each programme, and a list of electives for each student."""
