# Time glmnet or leaps on request. runner.py describes the protocol, and exchange.py the files.

suppressPackageStartupMessages({
  library(Matrix)
  library(glmnet)
  library(jsonlite)
})
options(warn = -1) # accuracy is measured, whatever the solver thinks of it
glmnet.control(fdev = 0, devmax = 1) # or it stops before the end of the grid

STEPS_TO_ONE_PENALTY <- 10 # glmnet reaches a single penalty fastest by a short path

read_problem <- function(folder) {
  read_array <- function(name, type, size) {
    file <- file.path(folder, name)
    readBin(file, type, n = file.size(file) / size, size = size)
  }
  problem <- fromJSON(file.path(folder, "problem.json"))
  X <- read_array("values.f64", "double", 8)
  if (problem$sparse) {
    X <- new("dgCMatrix",
      x = X, Dim = problem$shape,
      i = read_array("rows.i32", "integer", 4), p = read_array("starts.i32", "integer", 4)
    )
  } else {
    dim(X) <- problem$shape
  }
  c(problem, list(X = X, y = read_array("y.f64", "double", 8), folder = folder))
}

# Returns a column of coefficients for each penalty.
call_glmnet <- function(problem, tol) {
  alphas <- problem$alphas
  single <- length(alphas) == 1
  if (single) {
    alphas <- exp(seq(log(problem$alpha_max), log(alphas), length.out = STEPS_TO_ONE_PENALTY))
  }
  solve_with <- function(routine, ...) {
    routine(problem$X, problem$y,
      family = problem$family, lambda = alphas, standardize = FALSE, intercept = FALSE,
      thresh = if (is.null(tol)) 1e-7 else tol, maxit = if (is.null(tol)) 1e5 else 1e8, ...
    )
  }
  fit <- if (is.null(problem$folds)) {
    solve_with(glmnet)
  } else {
    solve_with(cv.glmnet, foldid = problem$folds + 1)$glmnet.fit
  }
  beta <- if (is.list(fit$beta)) do.call(rbind, fit$beta) else fit$beta # one for each class
  if (single) beta[, ncol(beta), drop = FALSE] else beta
}

# Returns a column for each size from 0, which marks the best subset.
call_leaps <- function(problem, unused) {
  largest <- length(problem$alphas) - 1
  fit <- leaps::regsubsets(problem$X, problem$y, nvmax = largest, really.big = TRUE)
  Matrix(cbind(0, t(summary(fit)$which[, -1])), sparse = TRUE)
}

# The best time of several runs. Writes the coefficients of the last.
best_time <- function(problem, request) {
  call <- match.fun(request$call)
  times <- c()
  while (length(times) < request$least_runs || sum(times) < request$least_seconds) {
    start <- Sys.time()
    coefs <- call(problem, request$setting)
    times <- c(times, as.numeric(Sys.time() - start, units = "secs"))
  }
  entries <- as(coefs, "TsparseMatrix")
  writeBin(as.double(rbind(entries@j, entries@i, entries@x)), request$coefs_file)
  min(times)
}

reply <- function(text) {
  cat(text, "\n", sep = "")
  flush(stdout())
}

invisible(glmnet(diag(3), 1:3)) # load the lazily loaded code before any timing
requests <- file("stdin", "r")
problem <- NULL
while (length(line <- readLines(requests, n = 1)) > 0) {
  request <- fromJSON(line)
  if (!identical(problem$folder, request$folder)) problem <- read_problem(request$folder)
  invisible(gc())
  reply("{}")
  reply(sprintf('{"seconds": %.9f}', best_time(problem, request)))
}
