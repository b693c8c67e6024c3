# A study as text.

#' @export
print.elsewise_study <- function(x, digits = 3, ...) {
  print_sentences(c(x[["finding"]], x[["estimand"]], describe_method(x)))
  averages <- tidy(x)
  others <- tidy(x, "others")
  stages <- tidy(x, "stages")
  events <- tidy(x, "events")
  events <- events[!is.na(events$estimate), ]
  labels <- average_labels(averages)
  print_figures(NULL, labels, averages, digits)
  print_figures(paste("By other estimators,", labels[1]), others$estimator, others, digits)
  print_figures("Stages", chartr("_", " ", stages$term), stages, digits)
  print_figures("By periods since the start", events$period, events, digits)
  print_interactions(tidy(x, "interactions"), digits)
  print_checks(tidy(x, "checks"))
  print_sentences(unlist(x[["assumptions"]] %||% x[["assumption"]]), "Assumed")
  invisible(x)
}

describe_method <- function(study) {
  about <- glance(study)
  if (is.na(about$estimator)) {
    return(NULL)
  }
  design <- if (is.na(about$design)) "" else sprintf(" under the %s design", chartr("_", " ", about$design))
  measure <- chartr("_", " ", about$measure)
  sprintf(
    "From %.0f rows, by %s%s. Each effect is given as the %s, with its %s.",
    about$nobs, about$estimator, design, measure, confidence_words(study)
  )
}

# A group stands indented under its average.
average_labels <- function(averages) {
  has_several_outcomes <- length(unique(averages$outcome)) > 1
  term <- if (has_several_outcomes) paste0(averages$outcome, ", ", averages$term) else averages$term
  ifelse(is.na(averages$group), term, paste0("  ", group_labels(averages)))
}

print_figures <- function(title, labels, figures, digits) {
  if (nrow(figures) == 0) {
    return()
  }
  local_decimal_point()
  show <- function(values) show_numbers(values, digits)
  interval <- paste(show(figures$conf.low), "to", show(figures$conf.high))
  shown <- cbind(
    estimate = show(figures$estimate),
    `std. error` = show(figures$std.error),
    interval = ifelse(is.na(figures$conf.low), "", interval),
    `p-value` = show_p_values(figures$p.value, digits),
    adjusted = if (nrow(figures) > 1) show_p_values(figures[["adj.p.value"]], digits),
    ` ` = remarks_on(figures)
  )
  writeLines(c("", title, table_lines(labels, shown)))
}

# `print()` would fold a wide table, and so part a figure from the remark beside it.
table_lines <- function(labels, cells) {
  filled <- cells[, colSums(cells != "") > 0, drop = FALSE]
  columns <- apply(rbind(colnames(filled), filled), 2, format, justify = "right", simplify = FALSE)
  lines <- do.call(paste, c(list("", format(c("", labels))), unname(columns), sep = "  "))
  Filter(nzchar, trimws(lines, "right"))
}

show_numbers <- function(values, digits) {
  padded <- formatC(values, digits = digits, format = "fg", flag = "#")
  ifelse(is.na(values), "", sub("[.]$", "", trimws(padded)))
}

show_p_values <- function(values, digits) {
  if (!is.null(values)) {
    smallest <- 10^-digits
    shown <- sprintf("%.*f", as.integer(digits), pmax(values, smallest))
    ifelse(is.na(values), "", paste0(ifelse(values < smallest, "<", ""), shown))
  }
}

# What must stand beside a figure, or in its place.
remarks_on <- function(figures) {
  remarks <- rep("", nrow(figures))
  prefixes <- c(verdict = "", despite = "despite failed ", withheld = "withheld: failed ")
  for (column in intersect(names(prefixes), names(figures))) {
    applies <- !is.na(figures[[column]])
    remarks[applies] <- trimws(paste0(remarks, " ", prefixes[[column]], figures[[column]]))[applies]
  }
  remarks
}

print_interactions <- function(tests, digits) {
  local_decimal_point()
  p_values <- show_p_values(tests$p.value, digits)
  lines <- sprintf("%s, %s, by %s: p-value %s", tests$outcome, tests$term, tests$by, p_values)
  print_sentences(lines, "Whether the groups differ")
}

print_checks <- function(checks) {
  passed <- checks$name[checks$passed]
  failed <- checks[!checks$passed, ]
  lines <- c(
    sprintf("FAILED %s: %s", failed$name, failed$text),
    if (length(passed) > 0) paste("Passed:", toString(passed))
  )
  print_sentences(lines, "Checks")
}

print_sentences <- function(sentences, title = NULL) {
  if (length(sentences) == 0) {
    return()
  }
  if (is.null(title)) {
    writeLines(strwrap(sentences))
  } else {
    writeLines(c("", title, strwrap(sentences, indent = 2, exdent = 4)))
  }
}
