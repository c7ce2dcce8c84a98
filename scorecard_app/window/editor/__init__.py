"""The editor of a card."""
