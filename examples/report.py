"""From a raw file to a held-out score, a table and a figure: ``python report.py FILE COLUMN``.

With no arguments it takes the diabetes table, and blanks some of its cells.
"""

import sys

import numpy as np
import pandas as pd
from matplotlib import pyplot
from sklearn.datasets import load_diabetes
from sklearn.model_selection import train_test_split

from fastsparse import lasso

if sys.argv[1:]:
    table, target = pd.read_csv(sys.argv[1]), sys.argv[2]
else:
    table, target = load_diabetes(as_frame=True, scaled=False).frame, "target"
    table["bmi"] = table["bmi"].mask(np.arange(len(table)) % 20 == 0)
family = "binomial" if table[target].nunique() == 2 else "gaussian"

train, test = train_test_split(table, random_state=0)
cv = lasso.cv(
    train.drop(columns=target), train[target], family=family, missing="mean", standardize=True
)
print(cv, cv.best.to_frame().to_string(), sep="\n\n")
print(f"\n{cv.metric} on the test rows: {cv.score(test, test[target]):.6g}")

figure, axes = pyplot.subplots(1, 3, figsize=(17, 5), layout="constrained")
for result, ax in zip([cv, cv.path, cv.best], axes, strict=True):
    result.plot(ax)
figure.savefig("report.png")
