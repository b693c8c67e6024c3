# The grf peer. Reads the CSV files that learners.py writes, and prints one effect for each test row.
library(grf)

load <- function(name) as.matrix(read.csv(paste0(name, ".csv"), header = FALSE))
kind <- commandArgs(trailingOnly = TRUE)
w <- load("w")
change <- load("change")

grow <- function(forest, action) {
  forest(load("x"), drop(load("y")), action, num.trees = 1000, num.threads = 1, seed = 7,
         compute.oob.predictions = FALSE)
}
forest <- switch(kind,
  binary = grow(causal_forest, drop(w)),
  arms = grow(multi_arm_causal_forest, factor(drop(w %*% seq_len(ncol(w))))),
  dose = grow(lm_forest, w)
)
slopes <- predict(forest, load("x_test"), num.threads = 1)$predictions
cat(rowSums(matrix(slopes, nrow(change)) * change), sep = "\n")
