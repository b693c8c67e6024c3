# R's arguments as the words of a command line. No shell reads them, so they need no quoting.

python_names <- c(
  from_ = "from",
  randomized = "randomised",
  sample_weight = "weight",
  random_state = "seed",
  n_jobs = "threads"
)

as_flags <- function(command, arguments) {
  arguments <- Filter(Negate(is.null), arguments)
  given <- names(arguments)
  if (length(arguments) > 0 && (is.null(given) || !all(nzchar(given)))) {
    refuse("every option needs its name, as in `id = \"patient\"`")
  }
  given <- ifelse(given %in% names(python_names), python_names[given], given)
  if (anyDuplicated(given)) {
    refuse("`", given[anyDuplicated(given)], "` is given twice")
  }
  options <- options_of(command)
  words <- Map(function(name, value) as_flag(name, value, options), given, arguments)
  unlist(words, use.names = FALSE)
}

as_flag <- function(name, value, options) {
  if (!name %in% options$option) {
    refuse_unknown(name, options$option)
  }
  form <- options$value[options$option == name]
  if (!nzchar(form)) {
    return(as_switch(name, value))
  }
  values <- switch(name,
    from = ,
    to = grid_values(value, name),
    bounds = paste(ifelse(is.na(value), "none", spell(value)), collapse = ","),
    # These three are lists whose flag cannot be repeated.
    cluster = ,
    outcome = paste(plain_values(value, name, is_named = FALSE), collapse = ","),
    split = paste(plain_values(value, name, is_named = TRUE), collapse = ","),
    plain_values(value, name, is_named = grepl("=", form, fixed = TRUE))
  )
  # After "=", a value that starts with a dash is not taken for a flag.
  paste0(flag_name(name), "=", values)
}

refuse_unknown <- function(name, known) {
  distance <- drop(utils::adist(name, known))
  hint <- if (min(distance) <= 2) paste0("did you mean `", known[which.min(distance)], "`?")
  refuse("there is no option `", name, "`: ", hint %||% "list_options() lists them")
}

as_switch <- function(name, value) {
  if (!isTRUE(value) && !isFALSE(value)) {
    refuse("`", name, "` must be TRUE or FALSE")
  }
  if (value) flag_name(name)
}

check_values <- function(values, name) {
  if (!is.atomic(values) && !is.list(values)) {
    refuse("`", name, "` must be values or names of columns, not a ", class(values)[[1]])
  }
  if (anyNA(values, recursive = TRUE)) {
    refuse("`", name, "` must not hold NA")
  }
}

# Each is the value of one flag. Names of columns go one by one, since they may hold commas.
plain_values <- function(values, name, is_named) {
  check_values(values, name)
  if (length(values) == 0) {
    return("")
  }
  if (is_named && !is.null(names(values))) {
    return(paste0(as_utf8(names(values)), "=", spell(values)))
  }
  if (is.numeric(values)) paste(spell(values), collapse = ",") else spell(values)
}

# `list(price = c(5, 10))` is "price=5,10".
grid_values <- function(grid, name) {
  check_values(grid, name)
  if (length(grid) == 0 || is.null(names(grid)) || !all(nzchar(names(grid)))) {
    refuse("`", name, "` must name its actions, as in `list(price = 5)`")
  }
  listed <- vapply(as.list(grid), function(values) {
    cells <- spell(values)
    has_comma <- grepl(",", cells, fixed = TRUE)
    paste(ifelse(has_comma, paste0("\"", cells, "\""), cells), collapse = ",")
  }, "")
  paste0(as_utf8(names(grid)), "=", listed)
}

# A data frame has one question a row. Anything else is a grid, which every unit is asked.
question_flags <- function(questions, folder, name = "questions") {
  if (is.data.frame(questions)) {
    paste0("--queries=", write_table(questions, folder, name))
  } else if (!is.null(questions)) {
    paste0("--set=", grid_values(questions, name))
  }
}
