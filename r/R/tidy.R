#' Get a part of a study as a data frame
#'
#' @param x A study from [estimate()], [analyze()] or [average_effect()].
#' @param part Which table to give. A part that the study does not have has no rows.
#'
#'   | Part | Has a row for each |
#'   | --- | --- |
#'   | `"averages"` | Average effect, with its groups after it |
#'   | `"others"` | Familiar estimator of the first average |
#'   | `"checks"` | Check of the first average |
#'   | `"interactions"` | Test of whether the groups of `by` differ |
#'   | `"survival"` | Arm and round time of the survival curves |
#'   | `"events"`, `"path"` | Period since the start, in a panel |
#'   | `"cohorts"`, `"donors"` | Start, and unit of a synthetic control, in a panel |
#'   | `"stages"` | First stage and intention to treat |
#'   | `"bins"` | Bin along an instrument or a running score |
#'   | `"curve"` | Action that [analyze()] asked about, with the mean outcome under it |
#' @param conf.level Only the level at which the study was made, which is its option `level`.
#' @param ... Not used. Intervals are always given.
#' @returns A data frame. Its figures have broom's names: `estimate`, `std.error`, `conf.low`, `conf.high` and
#'   `p.value`. Those of a withheld average are `NA`, and its column `withheld` names the check.
#' @examples
#' states <- read.csv(system.file("extdata", "castle.csv", package = "elsewise"))
#' study <- estimate(states, outcome = "log_homicides", action = "law", id = "state", time = "year")
#' tidy(study)
#' tidy(study, "events")
#' @export
tidy.elsewise_study <- function(x, part = "averages", conf.level = NULL, ...) { # nolint: object_name_linter.
  if (!is_string(part) || !part %in% names(study_parts)) {
    refuse("`part` must be one of ", toString(names(study_parts)))
  }
  # Table makers pass a level, and would label the study's own intervals with it.
  if (!is.null(conf.level) && !isTRUE(all.equal(conf.level, headline_of(x)[["level"]]))) {
    refuse("this study has a ", confidence_words(x), ": make it again with another `level`")
  }
  study_parts[[part]](x)
}

#' Sum a study up in one row
#'
#' @inheritParams tidy.elsewise_study
#' @param ... Not used.
#' @returns A data frame of one row about the first average: the `design`, the `estimator` and its `method`,
#'   the population it is `among`, its `measure`, `nobs`, `conf.level`, the number of `failed.checks`, and the
#'   check by which it is `withheld`. The analysis of a unit model, and its `average_effect()`, name no
#'   `design`.
#' @examples
#' homes <- read.csv(system.file("extdata", "transfers.csv", package = "elsewise"))
#' glance(estimate(homes, outcome = "support", action = "paid", running = "income", cutoff = 0))
#' @export
glance.elsewise_study <- function(x, ...) {
  headline <- list(headline_of(x))
  data.frame(
    design = design_of(x),
    estimator = texts(headline, "estimator"),
    method = texts(headline, "method"),
    among = texts(headline, "among"),
    measure = texts(headline, "measure"),
    nobs = numbers(headline, "units"),
    conf.level = numbers(headline, "level"),
    failed.checks = sum(!tidy_checks(x)$passed),
    withheld = texts(headline, "withheld")
  )
}

# In the analysis of a unit model, `design` is a phrase and not one of the designs' names.
design_of <- function(study) {
  if (is_of_a_unit_model(study)) NA_character_ else texts(list(study), "design")
}

is_of_a_unit_model <- function(study) {
  "sweeps" %in% names(study)
}

# In the analysis of a unit model, `survival` is the model's own fit, with no interval.
survival_of <- function(study) {
  study[[if (is_of_a_unit_model(study)) "curves" else "survival"]]
}

tidy_checks <- function(study) {
  checks <- study[["checks"]] %||% headline_of(study)[["checks"]]
  data.frame(name = texts(checks, "name"), passed = truths(checks, "passed"), text = texts(checks, "text"))
}

tidy_interactions <- function(study) {
  tests <- study[["interactions"]]
  data.frame(
    outcome = texts(tests, "outcome"),
    term = texts(tests, "term"),
    by = texts(tests, "by"),
    p.value = numbers(tests, "p_value")
  )
}

tidy_survival <- function(study) {
  points <- flatten(lapply(survival_of(study), function(curve) {
    series <- curve[c("times", "estimate", "interval", "band", "at_risk")]
    lapply(seq_along(curve[["times"]]), function(at) c(lapply(series, field, list(at)), curve["label"]))
  }))
  data.frame(
    arm = texts(points, "label"),
    time = numbers(points, "times"),
    estimate = numbers(points, "estimate"),
    interval_columns(points),
    band_columns(points),
    n.risk = numbers(points, "at_risk")
  )
}

band_columns <- function(records) {
  data.frame(band.low = numbers(records, "band", 1), band.high = numbers(records, "band", 2))
}

tidy_events <- function(study) {
  events <- study[["events"]]
  data.frame(period = numbers(events, "period"), figure_columns(events), band_columns(events))
}

tidy_path <- function(study) {
  path <- study[["path"]]
  data.frame(
    period = numbers(path, "period"),
    time = texts(path, "time"),
    number_columns(path, c("observed", "untreated")),
    interval_columns(path)
  )
}

tidy_cohorts <- function(study) {
  cohorts <- study[["cohorts"]]
  data.frame(start = texts(cohorts, "start"), units = numbers(cohorts, "units"), figure_columns(cohorts))
}

tidy_donors <- function(study) {
  data.frame(name = texts(study[["donors"]], "name"), weight = numbers(study[["donors"]], "weight"))
}

tidy_stages <- function(study) {
  stages <- Filter(Negate(is.null), study[intersect(c("first_stage", "intention_to_treat"), names(study))])
  data.frame(term = as.character(names(stages)), figure_columns(unname(stages)))
}

tidy_curve <- function(study) {
  points <- flatten(lapply(study[["sweeps"]], function(sweep) lapply(sweep[["points"]], c, sweep["action"])))
  data.frame(
    action = texts(points, "action"),
    value = texts(points, "label"),
    estimate = numbers(points, "mean"),
    interval_columns(points),
    withheld = texts(points, "withheld")
  )
}

study_parts <- list(
  averages = function(study) tidy_averages(averages_of(study), study[["by"]]),
  others = function(study) tidy_averages(study[["others"]]),
  checks = tidy_checks,
  interactions = tidy_interactions,
  survival = tidy_survival,
  events = tidy_events,
  path = tidy_path,
  cohorts = tidy_cohorts,
  donors = tidy_donors,
  stages = tidy_stages,
  bins = function(study) number_columns(study[["bins"]], c("at", "rows", "action", "outcome", "curve")),
  curve = tidy_curve
)
