"""The card in every format."""
