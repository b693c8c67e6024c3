# Columns from lists of JSON records. A field that is null or absent is NA.

# `path` leads into a record by names and positions.
field <- function(record, path) {
  for (step in path) {
    record <- if (is.character(step) || step <= length(record)) record[[step]]
  }
  record
}

numbers <- function(records, ...) {
  vapply(records, function(record) as.double(field(record, list(...)) %||% NA), 0)
}

texts <- function(records, ...) {
  vapply(records, function(record) {
    words <- unlist(field(record, list(...)))
    if (length(words) == 0) NA_character_ else paste(words, collapse = ", ")
  }, "")
}

truths <- function(records, ...) {
  vapply(records, function(record) field(record, list(...)) %||% NA, NA)
}

number_columns <- function(records, keys) {
  list2DF(sapply(keys, function(key) numbers(records, key), simplify = FALSE))
}

interval_columns <- function(records) {
  data.frame(conf.low = numbers(records, "interval", 1), conf.high = numbers(records, "interval", 2))
}

# Under the names that broom uses. Nothing here reads `modelled`, where a withheld figure stays.
figure_columns <- function(records) {
  data.frame(
    estimate = numbers(records, "estimate"),
    std.error = numbers(records, "standard_error"),
    interval_columns(records),
    p.value = numbers(records, "p_value")
  )
}

without_empty_columns <- function(frame) {
  frame[!vapply(frame, function(column) all(is.na(column)), NA)]
}

flatten <- function(lists) {
  unlist(lists, recursive = FALSE, use.names = FALSE) %||% list()
}
