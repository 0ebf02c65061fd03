# Prints the glmnet figures in test_conversions.py.
library(glmnet)
i <- 1:12
X <- cbind(sin(i), 3 * cos(2 * i), i / 4 + 1)
y <- 2 * X[, 1] - X[, 2] + X[, 3] + 2 * sin(5 * i)
fit <- glmnet(X, y, alpha = 0.5, lambda = 0.3, penalty.factor = c(1, 2, 3), control = list(thresh = 1e-20))
print(as.numeric(coef(fit)), digits = 10)
