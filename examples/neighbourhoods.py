"""A graph of conditional dependence: regress each column on the others, without copying X."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np

from fastsparse import Design, datasets, lasso

# Each column depends on the one before it, so the true graph is a chain.
X = datasets.simulate(400, 300, 1, correlation=0.6)[0]
n, p = X.shape
design = Design(X)
alpha = np.sqrt(2 * np.log(p) / n)


def neighbours(column):
    factors = np.ones(p)
    factors[column] = np.inf  # which leaves it out of its own regression
    return lasso.fit(design, X[:, column], alpha, penalty_factor=factors, threads=1).coef != 0


with ThreadPoolExecutor() as pool:
    chosen = np.array(list(pool.map(neighbours, range(p))))

first, second = np.triu(chosen & chosen.T).nonzero()  # an edge needs both of its ends to agree
in_chain = second == first + 1
print(f"found {in_chain.sum()} of the chain's {p - 1} edges, and {(~in_chain).sum()} others")
