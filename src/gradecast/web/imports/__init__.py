"""The school's records: uploads, the snapshots made of them, and the settings they are read by."""
