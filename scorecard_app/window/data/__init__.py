"""The Data tab and its dialogs."""
