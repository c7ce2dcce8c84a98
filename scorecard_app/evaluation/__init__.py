"""How well a card does on patients that its build did not see."""
