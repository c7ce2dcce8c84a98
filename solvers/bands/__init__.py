"""The bedside search: a smooth additive model, the choice of items, then bands and points."""
