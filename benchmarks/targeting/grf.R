# Called by mailing.py, in its scratch folder.
#   grf.R forest: a multi-arm causal forest on training.csv, whose effects for holdout.csv go to effects.csv
#   grf.R qini:   the Qini area of each column of ranked.csv, for the scores in its column `score`
library(grf)
set.seed(0)
if (commandArgs(TRUE)[1] == "forest") {
  training <- read.csv("training.csv")
  evidence <- function(table) as.matrix(table[setdiff(names(table), c("arm", "visit"))])
  forest <- multi_arm_causal_forest(evidence(training), training$visit, factor(training$arm), W.hat = rep(1 / 3, 3))
  write.csv(predict(forest, evidence(read.csv("holdout.csv")))$predictions[, , 1], "effects.csv", row.names = FALSE)
} else {
  ranked <- read.csv("ranked.csv")
  found <- rank_average_treatment_effect.fit(ranked$score, ranked[c("elsewise", "grf")], target = "QINI", R = 1000)
  write.csv(data.frame(estimate = found$estimate, error = found$std.err), "qini.csv", row.names = FALSE)
}
