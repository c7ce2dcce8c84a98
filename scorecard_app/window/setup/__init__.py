"""The side panel: the outcome, the method and their options."""
