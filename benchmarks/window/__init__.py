"""Working the real window as a user does, for the benchmarks, the tests and the screenshots."""
