"""From a file to a typed table with notes, and from the table to a checked cohort."""
