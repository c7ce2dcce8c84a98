"""The scorecard, its settings, and the methods that build one from a cohort."""
