# Means of bins, along a running score or an instrument.

plot_cutoff <- function(study) {
  bins <- tidy(study, "bins")
  cutoff <- study[["cutoff"]]
  bins$is_above <- bins$at >= cutoff
  along <- if (study[["running"]] %in% attr(study, "dated")) .Date else identity
  bins$at <- along(bins$at)
  curve <- bins[!is.na(bins$curve), ]

  ggplot2::ggplot(bins, ggplot2::aes(x = .data$at)) +
    ggplot2::geom_vline(xintercept = along(cutoff), colour = "grey60", linetype = "dashed") +
    ggplot2::geom_point(ggplot2::aes(y = .data$outcome, size = .data$rows), colour = "grey45", alpha = 0.7) +
    ggplot2::geom_line(ggplot2::aes(y = .data$curve, group = .data$is_above), curve, colour = ink) +
    rows_scale() +
    ggplot2::labs(
      x = study[["running"]],
      y = paste("Mean of", study[["outcome"]]),
      caption = paste("The dashed line is the cutoff.", if (nrow(curve) > 0) "The solid one is the fit.")
    )
}

plot_instrument <- function(study) {
  bins <- tidy(study, "bins")
  panels <- c(paste("Action:", action_of(study)), paste("Outcome:", study[["outcome"]]))
  means <- data.frame(
    panel = rep(panels, each = nrow(bins)),
    at = bins$at,
    rows = bins$rows,
    mean = c(bins$action, bins$outcome)
  )

  ggplot2::ggplot(means, ggplot2::aes(x = .data$at, y = .data$mean)) +
    ggplot2::geom_line(colour = faint_ink) +
    ggplot2::geom_point(ggplot2::aes(size = .data$rows), colour = ink) +
    ggplot2::facet_wrap("panel", scales = "free_y") +
    rows_scale() +
    ggplot2::labs(x = "Instrument", y = "Mean, given the evidence")
}

rows_scale <- function() {
  ggplot2::scale_size_area("Rows in the bin", max_size = 4)
}
