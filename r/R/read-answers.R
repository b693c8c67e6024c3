# The program's tables of answers as data frames, with ids and actions in the types that the user gave.

seconds_a_day <- 86400

# The columns of a table of averages that hold words.
word_columns <- c("outcome", "term", "group", "by", "withheld", "despite", "verdict")

read_answers <- function(path, model, table) {
  options <- nanoparquet::parquet_options(class = "data.frame")
  answers <- as.list(nanoparquet::read_parquet(path, options = options))
  with_own_types(answers, model, table)
}

# `analyze` writes its answers only as CSV.
read_csv_answers <- function(path, model, table) {
  cells <- utils::read.csv(
    path,
    colClasses = "character",
    na.strings = "",
    check.names = FALSE,
    encoding = "UTF-8"
  )
  answers <- as.list(cells)
  names(answers) <- without_guard(as_utf8(names(answers)))
  is_text <- names(answers) %in% c(key_columns(model), word_columns)
  answers[is_text] <- lapply(answers[is_text], without_guard)
  answers[!is_text] <- lapply(answers[!is_text], parse_figures)
  with_own_types(answers, model, table)
}

# In CSV, text that a spreadsheet would run stands behind an apostrophe.
without_guard <- function(text) {
  sub("^'('*[-=+@\t\r].)", "\\1", text)
}

parse_figures <- function(cells) {
  if (any(cells %in% c("true", "false"))) cells == "true" else parse_numbers(cells)
}

# The columns that say which unit and which question an answer is about.
key_columns <- function(model) {
  unlist(model$roles[c("id", "time", "actions", "context")], use.names = FALSE)
}

with_own_types <- function(answers, model, table) {
  names(answers) <- as_utf8(names(answers))
  given <- trimws(as_utf8(names(table)))
  for (key in intersect(key_columns(model), given)) {
    # An effect has each action twice, at its two ends.
    ends <- setdiff(paste0(key, c("_from", "_to")), key_columns(model))
    columns <- intersect(c(key, ends), names(answers))
    answers[columns] <- lapply(answers[columns], typed_like, table[[match(key, given)]])
  }
  if (is.null(model$roles[["id"]]) && identical(names(answers)[[1]], "row")) {
    answers[[1]] <- as.integer(answers[[1]])
  }
  list2DF(answers)
}

typed_like <- function(cells, original) {
  if (is.factor(original)) {
    labels <- union(as_utf8(levels(original)), cells[!is.na(cells)])
    return(factor(cells, labels, ordered = is.ordered(original)))
  }
  if (is.logical(original)) {
    return(if (is.character(cells)) cells == "true" else as.logical(cells))
  }
  if (inherits(original, c("Date", "POSIXt"))) {
    return(moments_like(cells, original))
  }
  if (is.character(original) || inherits(original, "integer64")) {
    return(cells)
  }
  numbers_like(if (is.character(cells)) parse_numbers(cells) else cells, original)
}

numbers_like <- function(numbers, original) {
  if (inherits(original, "difftime")) {
    return(as.difftime(numbers, units = "days"))
  }
  # A question may ask for a dose between two whole ones.
  is_whole <- all(numbers == round(numbers) & abs(numbers) <= .Machine$integer.max, na.rm = TRUE)
  if (is.integer(original) && is_whole) as.integer(numbers) else numbers
}

# An action comes back as days since 1970, and an id as it was spelled.
moments_like <- function(cells, original) {
  days <- if (is.character(cells)) parse_numbers(cells) else cells
  seconds <- round(days * seconds_a_day, 6)
  is_spelled <- is.na(days) & !is.na(cells)
  spelled <- sub("^(.{10})$", "\\1 00:00:00", chartr("T", " ", cells[is_spelled]))
  seconds[is_spelled] <- as.double(as.POSIXct(spelled, tz = "UTC", format = "%Y-%m-%d %H:%M:%OS"))
  if (inherits(original, "Date")) {
    return(.Date(seconds / seconds_a_day))
  }
  .POSIXct(seconds, tz = attr(original, "tzone")[1])
}
