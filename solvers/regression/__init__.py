"""Likelihoods of a linear predictor, and the one Newton solver that maximises them."""
