"""What a solver did."""
