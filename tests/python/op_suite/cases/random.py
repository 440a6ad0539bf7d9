"""Draws have no oracle to equal. test_random.py holds them against their distributions."""

CASES = []
NOT_OPS = [
    f"random.{name}"
    for name in """seed bits uniform normal exponential laplace gamma beta chisquare standard_t f
    integers bernoulli poisson binomial multinomial categorical dirichlet multivariate_normal
    wishart permutation shuffle choice sobol halton latin_hypercube""".split()
]
