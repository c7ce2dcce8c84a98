"""The icon, page templates, style sheet, help text and example cohort."""
