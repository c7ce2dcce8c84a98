"""Splitting the patients, and building in each fold."""
