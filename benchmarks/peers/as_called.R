# Time cv.glmnet at its defaults on the problem that as_called.py wrote to a folder.

suppressPackageStartupMessages({
  library(Matrix)
  library(glmnet)
})
options(warn = -1)

folder <- commandArgs(TRUE)[1]
read_array <- function(name, type = "double", size = 8) {
  file <- file.path(folder, name)
  if (file.exists(file)) readBin(file, type, n = file.size(file) / size, size = size)
}
call <- jsonlite::fromJSON(file.path(folder, "call.json"))
X <- read_array("values")
if (call$sparse) {
  rows <- read_array("rows", "integer", 4)
  X <- new("dgCMatrix", x = X, Dim = call$shape, i = rows, p = read_array("starts", "integer", 4))
} else {
  dim(X) <- call$shape
}
y <- drop(matrix(read_array("y"), call$shape[1]))
folds <- read_array("folds") + 1
offset <- read_array("offset")

invisible(cv.glmnet(matrix(rnorm(300), 100), rnorm(100))) # load the lazily loaded code
times <- c()
while (sum(times) < call$least_seconds) {
  start <- Sys.time()
  cv.glmnet(X, y, family = call$family, alpha = call$l1_ratio, foldid = folds, offset = offset)
  times <- c(times, as.numeric(Sys.time() - start, units = "secs"))
}
cat(min(times))
