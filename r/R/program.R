# Running the program that was installed with the package.

program_path <- function() {
  system.file("bin", "elsewise", package = "elsewise", mustWork = TRUE)
}

# A folder that only this user can read, and that goes when the caller ends, even by an error.
local_folder <- function(frame = parent.frame()) {
  folder <- tempfile("elsewise-", tmpdir = tempdir(check = TRUE))
  if (!dir.create(folder, mode = "0700")) {
    fail("cannot make a temporary folder")
  }
  withr::defer(unlink(folder, recursive = TRUE), envir = frame)
  folder
}

# Gives what the command printed, and signals what it said on standard error.
# Files are named relative to `folder`, so that a message speaks of "table" and not of a temporary path.
run_program <- function(command, words, folder) {
  arguments <- as_bytes(c(command, words))
  printed <- file.path(folder, "printed")
  said <- file.path(folder, "said")
  ended <- processx::run(
    program_path(),
    arguments,
    wd = folder,
    env = c("current", TMPDIR = folder, NO_COLOR = "1"),
    stdout = printed,
    stderr = said,
    error_on_status = FALSE
  )
  signal_all(read_text(said), ended$status)
  read_text(printed)
}

run_for_json <- function(command, words, folder) {
  printed <- run_program(command, c(words, "--json"), folder)
  parse_json(printed)
}
