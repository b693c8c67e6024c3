# ggplot2 supplies this pronoun where it reads an aesthetic.
utils::globalVariables(".data")

ink <- "#1f5fa8"
faint_ink <- "#b3cbe8"

#' Draw a study
#'
#' Draws the usual picture of the study's design. A withheld figure is not drawn, and the plot says so.
#'
#' @param object A study from [estimate()], [analyze()] or [average_effect()].
#' @param type Which picture to draw. By default it is the first of these that the study has.
#'
#'   | Type | Shows |
#'   | --- | --- |
#'   | `"survival"` | Each arm's curve, with its band |
#'   | `"events"` | A panel's event study |
#'   | `"cutoff"` | The outcome along the running score |
#'   | `"instrument"` | The action and the outcome along the instrument |
#'   | `"averages"` | Each average and group, with its interval |
#'   | `"path"` | The treated units of a panel, and their path had they stayed untreated |
#' @param ... Not used.
#' @returns A ggplot.
#' @examplesIf requireNamespace("ggplot2", quietly = TRUE)
#' states <- read.csv(system.file("extdata", "castle.csv", package = "elsewise"))
#' study <- estimate(states, outcome = "log_homicides", action = "law", id = "state", time = "year")
#' ggplot2::autoplot(study)
#' @exportS3Method ggplot2::autoplot
autoplot.elsewise_study <- function(object, type = NULL, ...) { # nolint: object_name_linter.
  types <- plot_types(object)
  if (length(types) == 0) {
    refuse("this study has no effect to draw")
  }
  type <- type %||% types[[1]]
  if (!is_string(type) || !type %in% types) {
    refuse("for this study, `type` must be one of ", toString(types))
  }
  draw <- switch(type,
    survival = plot_survival,
    events = plot_events,
    cutoff = plot_cutoff,
    instrument = plot_instrument,
    averages = plot_averages,
    path = plot_path
  )
  draw(object) +
    ggplot2::labs(subtitle = reservation(object)) +
    ggplot2::theme_minimal() +
    ggplot2::theme(legend.position = "bottom", panel.grid.minor = ggplot2::element_blank())
}

plot_types <- function(study) {
  has_bins <- length(study[["bins"]]) > 0
  is_there <- c(
    survival = length(survival_of(study)) > 0,
    events = any(!is.na(tidy_events(study)$estimate)),
    cutoff = has_bins && identical(design_of(study), "cutoff"),
    instrument = has_bins && identical(design_of(study), "instrument"),
    averages = length(averages_of(study)) > 0,
    path = any(!is.na(tidy_path(study)$untreated))
  )
  names(which(is_there))
}

# A picture travels without the warning that came with its study.
reservation <- function(study) {
  headline <- list(headline_of(study))
  withheld <- texts(headline, "withheld")
  despite <- texts(headline, "despite")
  if (!is.na(withheld)) {
    paste("The effect is withheld, since it fails the check", withheld)
  } else if (!is.na(despite)) {
    paste("The effect is given although it fails the check", despite)
  }
}

action_of <- function(study) {
  sub(": [^:]*$", "", term_of(headline_of(study)))
}
