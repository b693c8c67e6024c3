# A panel over the periods since the start.

plot_events <- function(study) {
  events <- tidy_events(study)
  events <- events[!is.na(events$estimate), ]
  marks <- c(confidence_words(study), "Band for all periods at once")

  ggplot2::ggplot(events, ggplot2::aes(x = .data$period)) +
    ggplot2::geom_hline(yintercept = 0, colour = "grey60") +
    periods_axis() +
    ggplot2::geom_linerange(
      ggplot2::aes(ymin = .data$band.low, ymax = .data$band.high, colour = marks[[2]]),
      linewidth = 2.5,
      na.rm = TRUE
    ) +
    ggplot2::geom_linerange(
      ggplot2::aes(ymin = .data$conf.low, ymax = .data$conf.high, colour = marks[[1]]),
      na.rm = TRUE
    ) +
    ggplot2::geom_point(ggplot2::aes(y = .data$estimate), colour = ink, size = 2) +
    ggplot2::scale_colour_manual(NULL, values = stats::setNames(c(ink, faint_ink), marks)) +
    ggplot2::labs(y = paste("Effect on", study[["outcome"]]))
}

plot_path <- function(study) {
  marks <- c("Observed", "Had they stayed untreated")

  ggplot2::ggplot(tidy_path(study), ggplot2::aes(x = .data$period)) +
    periods_axis() +
    ggplot2::geom_ribbon(
      ggplot2::aes(ymin = .data$conf.low, ymax = .data$conf.high, fill = confidence_words(study)),
      alpha = 0.6,
      na.rm = TRUE
    ) +
    ggplot2::geom_line(ggplot2::aes(y = .data$observed, colour = marks[[1]]), na.rm = TRUE) +
    ggplot2::geom_line(ggplot2::aes(y = .data$untreated, colour = marks[[2]]), na.rm = TRUE) +
    ggplot2::scale_colour_manual(NULL, values = stats::setNames(c("black", ink), marks)) +
    ggplot2::scale_fill_manual(NULL, values = faint_ink) +
    ggplot2::labs(y = paste(study[["outcome"]], "of the treated"))
}

# Period 0 is the first treated one, so the start lies just before it.
periods_axis <- function() {
  whole_periods <- function(limits) unique(round(pretty(limits, 8)))
  list(
    ggplot2::geom_vline(xintercept = -0.5, colour = "grey60", linetype = "dashed"),
    ggplot2::scale_x_continuous("Periods since the start", breaks = whole_periods)
  )
}
