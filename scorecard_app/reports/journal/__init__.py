"""The parts of the report for a journal."""
