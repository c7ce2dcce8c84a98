"""Applying a card to a new table: matching its columns, doubting their values, and scoring."""
