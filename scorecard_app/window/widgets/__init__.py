"""Widgets that every part of the window uses."""
