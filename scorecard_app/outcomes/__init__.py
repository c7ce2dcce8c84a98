"""What happened to the patients, as arrays: one file for each kind of outcome."""
