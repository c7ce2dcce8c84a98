"""The study, its data and the background jobs. Nothing here draws."""
