"""The ways to choose items and points, with one adapter each."""
