"""Statistics under SciPy's names."""
