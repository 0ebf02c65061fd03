"""Which true genes the lasso, the relaxed lasso, MCP and best subset recover, of 30,000."""

from time import perf_counter

from fastsparse import concave, datasets, lasso, subset

expression, trait, effects = datasets.simulate(500, 30_000, 10, correlation=0.5, snr=10)
causal = sorted(effects.nonzero()[0], key=lambda gene: -abs(effects[gene]))

methods = {
    "lasso": lambda: lasso.cv(expression, trait, standardize=True),
    "relaxed lasso": lambda: lasso.cv(expression, trait, standardize=True, relax=1),
    "MCP": lambda: concave.cv(expression, trait, standardize=True, max_features=60),
    "best subset": lambda: subset.cv(expression, trait),
}

print("Each method's coefficients at its least held-out loss; a dot is a gene that it missed.\n")
print(f"{'gene':<14}{''.join(f'{gene:>7}' for gene in causal)}  others  seconds")
print(f"{'true effect':<14}{''.join(f'{effects[gene]:>7.2f}' for gene in causal)}")
for name, cross_validate in methods.items():
    start = perf_counter()
    fit = cross_validate().best
    seconds = perf_counter() - start
    found = "".join(f"{b:>7.2f}" if b else f"{'.':>7}" for b in fit.coef[causal])
    print(f"{name:<14}{found}{len(set(fit.support) - set(causal)):>8}{seconds:>9.2f}")
