"""The tabs that show accuracy, diagnostics and comparisons."""
