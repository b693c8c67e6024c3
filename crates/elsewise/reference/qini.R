# grf's Qini area and its bootstrap error, on rows that the test of `estimate/policy/judge.rs` makes too.
#   Rscript qini.R > qini.json
library(grf)
set.seed(1)
row <- 0:1999
ranking <- sin(row)
gain <- 1 + 2 * ranking + 3 * sin(1.7 * row * row) + cos(row %/% 10)
weight <- 1.5 + cos(0.3 * row)
qini <- function(priorities, ...) {
  found <- rank_average_treatment_effect.fit(gain, priorities, target = "QINI", R = 20000, ...)
  list(estimate = unname(found$estimate), standard_error = unname(found$std.err))
}
cat(jsonlite::toJSON(list(
  grf = as.character(packageVersion("grf")),
  plain = qini(ranking),
  tied = qini(round(2 * ranking)),
  weighted = qini(ranking, sample.weights = weight),
  clustered = qini(sin(row %/% 10) + ranking, clusters = row %/% 10)
), auto_unbox = TRUE, digits = 6, pretty = TRUE), "\n", sep = "")
