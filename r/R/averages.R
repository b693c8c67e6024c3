# A study's average effects as a table.

# The records of the averages, the headline first. The analysis of a unit model keeps them in its sweeps.
averages_of <- function(study) {
  study[["averages"]] %||% flatten(lapply(study[["sweeps"]], averages_of_sweep))
}

averages_of_sweep <- function(sweep) {
  held <- vapply(sweep[["held"]], function(pair) paste0(pair[[1]], "=", pair[[2]]), "")
  # An effect of a sweep gives its two ends as positions among the points, from 0.
  end <- function(position) {
    label <- sweep[["points"]][[position + 1]][["label"]]
    if (!is.null(sweep[["action"]])) {
      return(as.list(c(paste0(sweep[["action"]], "=", label), held)))
    }
    # With no action that varies, one setting is compared with the actions taken, which come first.
    as.list(if (position == 0) label else held)
  }
  flatten(lapply(sweep[["effects"]], function(average) {
    average$from <- end(average[["from"]])
    average$to <- end(average[["to"]])
    c(list(average), average[["groups"]])
  }))
}

# What an average compares, in the words of the program's own table: "plan: gold vs basic".
term_of <- function(average) {
  from <- unlist(average[["from"]])
  to <- unlist(average[["to"]])
  prefix <- if (length(from) == 1 && length(to) == 1) shared_column(from, to)
  if (is.null(prefix)) {
    return(paste(toString(to), "vs", toString(from)))
  }
  column <- sub("=$", "", prefix)
  values <- substring(c(to, from), nchar(prefix) + 1)
  if (values[[2]] == "own" && (values[[1]] == "own+1" || !is.null(average[["step"]]))) {
    return(paste0(column, ": one unit more"))
  }
  paste0(column, ": ", values[[1]], " vs ", values[[2]])
}

# The longest start of both that ends in "=", since a column's name may hold that sign too.
shared_column <- function(from, to) {
  starts <- substring(from, 1, gregexpr("=", from, fixed = TRUE)[[1]])
  shared <- starts[nzchar(starts) & startsWith(to, starts)]
  if (length(shared) > 0) shared[[length(shared)]]
}

tidy_averages <- function(averages, grouping = NULL) {
  group <- texts(averages, "group")
  by <- texts(averages, "by")
  by[is.na(by) & !is.na(group)] <- grouping %||% NA
  always <- data.frame(
    outcome = texts(averages, "outcome"),
    term = vapply(averages, term_of, ""),
    by = by,
    group = group,
    figure_columns(averages),
    adj.p.value = numbers(averages, "p_adjusted"),
    estimator = texts(averages, "estimator"),
    withheld = texts(averages, "withheld"),
    despite = texts(averages, "despite")
  )
  where_they_apply <- data.frame(
    verdict = texts(averages, "verdict"),
    units.from = numbers(averages, "sizes", 1),
    mean.from = numbers(averages, "means", 1, "estimate"),
    units.to = numbers(averages, "sizes", 2),
    mean.to = numbers(averages, "means", 2, "estimate"),
    lift = numbers(averages, "lift", "estimate"),
    lift.low = numbers(averages, "lift", "interval", 1),
    lift.high = numbers(averages, "lift", "interval", 2)
  )
  cbind(always, without_empty_columns(where_they_apply))
}

# "sex = 1", or NA for all units.
group_labels <- function(averages) {
  group <- ifelse(averages$group == "", "(blank)", averages$group)
  ifelse(is.na(group) | is.na(averages$by), group, paste(averages$by, "=", group))
}

headline_of <- function(study) {
  field(averages_of(study), list(1))
}

confidence_words <- function(study) {
  local_decimal_point()
  level <- headline_of(study)[["level"]] %||% study[["level"]]
  kind <- if (isTRUE(study[["sequential"]])) "sequential confidence" else "confidence"
  sprintf("%g%% %s interval", 100 * level, kind)
}
