"""The bedside search."""
