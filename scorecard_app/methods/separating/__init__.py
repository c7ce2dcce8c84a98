"""The papers' methods: separating planes and discrete-weight SVMs."""
