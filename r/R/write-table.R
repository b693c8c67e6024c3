# A data frame as a Parquet file, in which every column keeps its type and every double its bits.

# Gives the file's name, which is also what messages call the table.
write_table <- function(table, folder, name = "table") {
  check_table(table, name)
  columns <- as.list(table)
  names(columns) <- as_utf8(names(table))
  is_categorical <- vapply(columns, function(column) is.factor(column) || is.character(column), NA)
  stored <- Map(storable, columns, names(columns))
  names(stored) <- as_bytes(names(stored))
  nanoparquet::write_parquet(
    list2DF(stored),
    file.path(folder, name),
    encoding = "PLAIN",
    metadata = c(pandas = declare_categories(names(columns)[is_categorical])),
    options = nanoparquet::parquet_options(write_arrow_metadata = FALSE, write_minmax_values = FALSE)
  )
  name
}

check_table <- function(table, name) {
  if (!is.data.frame(table)) {
    refuse("`", name, "` must be a data frame, not a ", class(table)[[1]])
  }
  if (nrow(table) == 0 || ncol(table) == 0) {
    refuse("`", name, "` is empty")
  }
  is_nameless <- is.na(names(table)) | !nzchar(names(table))
  if (any(is_nameless)) {
    refuse("column ", which(is_nameless)[[1]], " of `", name, "` has no name")
  }
}

# Parquet itself has no type for categories. The program takes them from the note that pandas leaves, and
# without it would read the label "1.0" as a number and "NA" as a blank.
declare_categories <- function(columns) {
  described <- lapply(columns, function(column) list(field_name = column, pandas_type = "categorical"))
  as.character(jsonlite::toJSON(list(columns = described), auto_unbox = TRUE))
}

storable <- function(column, name) {
  if (inherits(column, "POSIXt")) {
    return(.POSIXct(as.double(as.POSIXct(column)), tz = "UTC"))
  }
  if (!is.atomic(column) || NCOL(column) != 1 || is.complex(column) || is.raw(column)) {
    refuse("column '", name, "' must hold one number, label, truth value or date a row: drop or split it")
  }
  if (inherits(column, "Date")) {
    return(.Date(floor(as.double(column))))
  }
  if (inherits(column, "difftime")) {
    return(as.double(column, units = "days"))
  }
  # A 64-bit integer goes as its digits, since a double would lose some.
  if (is.factor(column) || is.character(column) || inherits(column, "integer64")) {
    return(storable_text(as.character(column), name))
  }
  as.vector(unclass(column))
}

storable_text <- function(text, name) {
  text <- as_utf8(text)
  if (!all(validUTF8(text))) {
    refuse("column '", name, "' holds bytes that are not text: convert it with iconv()")
  }
  text
}
