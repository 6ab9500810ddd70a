"""The one way in for every file: bytes, grid, header, roles, typed rows."""
