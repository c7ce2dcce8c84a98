"""Figures, pages, workbooks and calculators."""
