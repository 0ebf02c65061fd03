# Writes the data and glmnet's answers that test_agreement.py compares with:
#   Rscript tests/glmnet/figures.R > tests/glmnet/figures.json
suppressMessages(library(glmnet))
glmnet.control(fdev = 0, devmax = 1)
set.seed(1)

json <- function(x, depth = 0) {
  if (is.matrix(x)) x <- lapply(seq_len(nrow(x)), function(i) x[i, ])
  if (!is.list(x)) {
    text <- if (is.character(x)) dQuote(x, FALSE) else sprintf("%.10g", x)
    return(if (length(x) == 1) text else paste0("[", paste(text, collapse = ","), "]"))
  }
  items <- vapply(x, json, "", depth + 1)
  if (is.null(names(x))) return(paste0("[", paste(items, collapse = ","), "]"))
  paste0("{\n", paste0(strrep(" ", depth + 1), '"', names(x), '": ', items, collapse = ",\n"), "}")
}

figures <- function(n, p) {
  X <- matrix(sample(-3:6, n * p, TRUE) * rbinom(n * p, 1, 0.6), n, p)
  X[, 2] <- X[, 1] + 3 * X[, 2]
  y <- round(drop(5 + X[, 1:5] %*% c(2, -1, 1.5, -2, 1) + 3 * rnorm(n)), 2)
  weights <- sample(1:4, n, TRUE)
  offset <- sample(-3:3, n, TRUE)
  factors <- c(0, 2, 1, 0.5, Inf, rep(1, p - 5))
  folds <- sample(rep(1:7, length.out = n))
  cases <- list(
    default = list(),
    unscaled = list(standardize = FALSE),
    no_intercept = list(standardize = FALSE, intercept = FALSE),
    mixed = list(alpha = 0.4),
    weights = list(weights = weights),
    offset = list(offset = offset),
    factors = list(penalty.factor = factors),
    bounds = list(lower.limits = -0.5, upper.limits = 1),
    relaxed = list(relax = TRUE),
    together = list(
      weights = weights, offset = offset, penalty.factor = factors,
      lower.limits = -0.5, upper.limits = 1
    )
  )
  tight <- list(X, y, control = list(thresh = 1e-22, maxit = 1e8))
  answers <- lapply(cases, function(case) {
    lambda <- signif(8 * 0.75^(0:(if (n > p) 19 else 9)), 3)
    cv <- do.call(cv.glmnet, c(tight, case, list(lambda = lambda, foldid = folds)))
    shown <- c(2, 6, length(lambda))
    coefs <- coef(cv$glmnet.fit, gamma = 0.25)[, shown]
    curve <- if (is.null(cv$relaxed)) cv else cv$relaxed$statlist[["g:0.25"]]
    choice <- glmnet:::getOptcv.glmnet(lambda, curve$cvm, curve$cvsd, "mse")
    list(
      start = do.call(glmnet, c(tight, case, list(nlambda = 20)))$lambda[1],
      lambda = lambda, shown = shown - 1, coefs = t(as.matrix(coefs)), cvm = curve$cvm,
      cvsd = curve$cvsd, lambda_min = choice$lambda.min, lambda_1se = choice$lambda.1se
    )
  })
  list(X = X, y = y, weights = weights, offset = offset, folds = folds, answers = answers)
}

version <- as.character(packageVersion("glmnet"))
cat(json(list(glmnet = version, tall = figures(80, 8), wide = figures(40, 110))), "\n", sep = "")
