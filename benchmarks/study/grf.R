# grf's study of table.csv, with its defaults. Prints its CPU seconds, the average with its error, and the effect of each row
# and of each new unit.
library(grf)

cost <- as.numeric(commandArgs(trailingOnly = TRUE))
start <- sum(proc.time()[c("user.self", "sys.self")])
table <- read.csv("table.csv")
forest <- causal_forest(table[, !names(table) %in% c("a", "y")], table$y, table$a, seed = 0)
average <- average_treatment_effect(forest)
effects <- predict(forest)$predictions
gain <- mean((get_scores(forest) - cost) * (effects > cost))
seconds <- sum(proc.time()[c("user.self", "sys.self")]) - start
new <- predict(forest, read.csv("new.csv")[, colnames(forest$X.orig)])$predictions
cat(seconds, average, effects, new, sep = "\n")
