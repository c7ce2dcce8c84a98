"""Exact plane separation under the L1, L2 and L∞ norms (Audet, Hansen, Karam, Ng and Perron, 2004)."""
