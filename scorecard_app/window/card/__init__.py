"""The card on screen, and what can be done with it."""
