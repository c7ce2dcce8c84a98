"""What one cell or header says."""
