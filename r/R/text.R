# Text and numbers that cross to the program and back, the same in every locale.

as_utf8 <- function(text) {
  # The C locale has no letters beyond ASCII, so R would spell the bytes of UTF-8 as "<c3><a9>".
  if (Sys.getlocale("LC_CTYPE") %in% c("C", "POSIX")) {
    is_unmarked <- Encoding(text) == "unknown" & validUTF8(text)
    text[is_unmarked] <- iconv(text[is_unmarked], "UTF-8", "UTF-8")
  }
  enc2utf8(text)
}

# UTF-8 without its mark, which nothing then translates to the locale's encoding.
as_bytes <- function(text) {
  text <- as_utf8(text)
  Encoding(text) <- "unknown"
  text
}

read_bytes <- function(path) {
  readBin(path, "raw", file.size(path))
}

read_text <- function(path) {
  text <- rawToChar(read_bytes(path))
  Encoding(text) <- "UTF-8"
  text
}

# Numbers have a decimal point until the caller ends.
local_decimal_point <- function(frame = parent.frame()) {
  withr::local_options(OutDec = ".", .local_envir = frame)
  before <- Sys.getlocale("LC_NUMERIC")
  if (before != "C") {
    Sys.setlocale("LC_NUMERIC", "C")
    withr::defer(suppressWarnings(Sys.setlocale("LC_NUMERIC", before)), envir = frame)
  }
}

parse_json <- function(text) {
  local_decimal_point()
  jsonlite::parse_json(text)
}

# `as.numeric()` can miss the nearest double by one bit, and the JSON parser does not.
parse_numbers <- function(text) {
  is_plain <- grepl("^-?(0|[1-9][0-9]*)([.][0-9]+)?([eE][-+]?[0-9]+)?$", text)
  numbers <- suppressWarnings(as.numeric(text))
  listed <- paste0("[", paste(text[is_plain], collapse = ","), "]")
  numbers[is_plain] <- as.numeric(unlist(parse_json(listed)))
  numbers
}

spell_numbers <- function(numbers) {
  short <- sprintf("%.15g", numbers)
  is_exact <- !is.finite(numbers) | parse_numbers(short) == numbers
  tolower(ifelse(is_exact, short, sprintf("%.17g", numbers)))
}

# Values as the cells of a file would hold them.
spell <- function(values) {
  local_decimal_point()
  if (is.list(values) && !is.object(values)) {
    return(unlist(lapply(values, spell), use.names = FALSE))
  }
  if (inherits(values, "Date")) {
    return(format(values, "%Y-%m-%d"))
  }
  if (inherits(values, "POSIXt")) {
    return(format(as.POSIXct(values), "%Y-%m-%dT%H:%M:%OS6", tz = "UTC"))
  }
  if (inherits(values, "difftime")) {
    return(spell_numbers(as.double(values, units = "days")))
  }
  if (is.logical(values)) {
    return(ifelse(values, "true", "false"))
  }
  if (is.numeric(values)) {
    return(spell_numbers(as.double(values)))
  }
  as_utf8(as.character(values))
}
