"""How well a card works, in sentences, tables and figures."""
