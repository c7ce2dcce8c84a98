"""Which rows are patients, what happened to them, and which columns may predict it."""
