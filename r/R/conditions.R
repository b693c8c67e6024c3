# The program's notes, warnings and errors as R's conditions.

status_of_bad_input <- 2L

refuse <- function(...) {
  stop(errorCondition(paste0(...), class = c("elsewise_input_error", "elsewise_error")))
}

fail <- function(...) {
  stop(errorCondition(paste0(...), class = c("elsewise_failure", "elsewise_error")))
}

note <- function(text) {
  condition <- simpleMessage(paste0(text, "\n"))
  class(condition) <- c("elsewise_note", class(condition))
  message(condition)
}

signal_all <- function(said, status) {
  remarks <- split_remarks(said)
  is_error <- startsWith(remarks, "error: ")
  for (remark in remarks[!is_error]) {
    signal_remark(remark)
  }
  if (identical(status, 0L)) {
    return(invisible())
  }
  if (!any(is_error)) {
    fail("the elsewise program ended with status ", status)
  }
  # After an empty line comes the usage of the command line.
  cause <- sub("\n\n.*", "", remarks[is_error][[1]])
  cause <- with_arguments(sub("^error: ", "", cause))
  if (status == status_of_bad_input) refuse(cause) else fail(cause)
}

# A remark starts with its label, such as "warning: ", and may run over several lines.
split_remarks <- function(said) {
  lines <- strsplit(said, "\n", fixed = TRUE)[[1]]
  remark <- cumsum(grepl("^[a-z]+: ", lines))
  vapply(split(lines, remark), paste, "", collapse = "\n", USE.NAMES = FALSE)
}

signal_remark <- function(remark) {
  text <- with_arguments(sub("^(note|warning): ", "", remark))
  if (startsWith(remark, "warning: ")) {
    warning(warningCondition(text, class = "elsewise_warning"))
  } else if (!startsWith(remark, "wrote: ")) {
    # What was written is temporary, and so no news.
    note(text)
  }
}

# Spells each flag in a message as its argument: `by_quantile` for --by-quantile.
with_arguments <- function(text) {
  text <- gsub("'?(--[a-z-]+) <[^>]+>'?", "\\1", text)
  text <- gsub("--(despite) ([a-z_]+)(?= gives)", "`\\1 = \"\\2\"`", text, perl = TRUE)
  text <- gsub("--(among) (all|treated|untreated|overlap)\\b", "`\\1 = \"\\2\"`", text, perl = TRUE)
  flags <- gregexpr("(?<![^\\s(])--[a-z]+(-[a-z]+)*", text, perl = TRUE)
  regmatches(text, flags) <- lapply(regmatches(text, flags), function(found) {
    sprintf("`%s`", sub("^(set|queries)$", "questions", argument_name(found)))
  })
  text
}
