"""Figures and intervals, from predictions and outcomes."""
