# Writes glmnet's answers on public data, which test_glmnet.py compares with:
#   Rscript tests/families/glmnet_figures.R > tests/families/glmnet_figures.json
# It needs FASTSPARSE_DATA, and a `python` with NumPy to read the files there.
suppressMessages(library(glmnet))
glmnet.control(fdev = 0, devmax = 1, pmin = 1e-20, mxitnr = 1000)

read_array <- function(data_set, name) {
  file <- tempfile()
  source <- file.path(Sys.getenv("FASTSPARSE_DATA"), paste0(data_set, ".npz"))
  code <- "import sys, numpy; numpy.savetxt(sys.argv[3], numpy.load(sys.argv[1])[sys.argv[2]])"
  system2("python", shQuote(c("-c", code, source, name, file)))
  drop(matrix(scan(file, quiet = TRUE), length(readLines(file)), byrow = TRUE))
}

figures <- function(X, y, measures = c(), ...) {
  start <- glmnet(X, y, nlambda = 3, ...)$lambda[1]
  lambda <- signif(start * 0.7^(1:9), 4)
  tight <- list(X, y, lambda = lambda, control = list(thresh = 1e-17, maxit = 1e8), ...)
  fit <- do.call(glmnet, tight)
  beta <- if (is.list(fit$beta)) do.call(rbind, fit$beta) else fit$beta
  models <- lapply(c(3, 9), function(k) {
    used <- which(beta[, k] != 0)
    list(
      index = k - 1, columns = I(unname(used) - 1), coef = I(unname(beta[used, k])),
      intercept = unname(if (is.matrix(fit$a0)) fit$a0[, k] else fit$a0[k])
    )
  })
  folds <- (seq_len(nrow(X)) - 1) %% 5 + 1
  curves <- sapply(measures, simplify = FALSE, function(measure) {
    do.call(cv.glmnet, c(tight, list(foldid = folds, type.measure = measure)))$cvm
  })
  list(start = start, alphas = lambda, models = models, curves = curves)
}

on <- function(data_set, ...) figures(read_array(data_set, "X"), read_array(data_set, "y"), ...)
genes <- read_array("khan", "X")
answers <- list(
  glmnet = as.character(packageVersion("glmnet")),
  leukemia = on("leukemia", c("deviance", "class", "auc"), family = "binomial"),
  spam = on("spam", family = "binomial", alpha = 0.5),
  khan = on("khan", c("deviance", "class"), family = "multinomial"),
  car_claims = on("car_claims", family = "poisson", offset = log(read_array("car_claims", "exposure"))),
  khan_genes = figures(genes[, 4:300], genes[, 1:3], "mse", family = "mgaussian")
)
cat(jsonlite::toJSON(answers, auto_unbox = TRUE, digits = I(10), pretty = TRUE), "\n", sep = "")
