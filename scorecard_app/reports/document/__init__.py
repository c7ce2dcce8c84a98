"""Tables, charts and pages, whatever they are about."""
