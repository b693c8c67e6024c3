# The files that a user names.

check_path <- function(path) {
  if (!is_string(path)) {
    refuse("`path` must be the name of one file")
  }
}

# The file takes its place only when it is complete, so a full disk leaves the earlier one whole.
write_whole <- function(bytes, path) {
  check_path(path)
  if (!dir.exists(dirname(path)) || dir.exists(path)) {
    refuse("cannot write '", path, "': name a file in a folder that exists")
  }
  # Through a symbolic link, it is the file pointed to that is replaced.
  target <- normalizePath(path, mustWork = FALSE)
  draft <- tempfile(".elsewise-", tmpdir = dirname(target))
  on.exit(unlink(draft))
  # R only warns of a short write, or of a rename that failed.
  tryCatch(
    replace_file(target, draft, bytes),
    warning = function(cause) fail("cannot write '", path, "': ", conditionMessage(cause))
  )
  invisible(path)
}

replace_file <- function(target, draft, bytes) {
  file.create(draft)
  if (file.exists(target)) {
    Sys.chmod(draft, file.mode(target), use_umask = FALSE)
  }
  writeBin(bytes, draft)
  file.rename(draft, target)
}
