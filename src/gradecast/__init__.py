"""Early, explained academic warnings from the exports a university already has."""
