# Each arm's curve over time, with its band.

plot_survival <- function(study) {
  curves <- survival_of(study)
  arms <- texts(curves, "label")
  steps <- do.call(rbind, lapply(curves, steps_of))
  steps$arm <- factor(steps$arm, arms)
  bands <- tidy_survival(study)
  bands$arm <- factor(bands$arm, arms)
  cause <- curves[[1]][["cause"]]
  event <- if (is.null(cause)) "lasting beyond" else paste(cause, "by")

  ggplot2::ggplot(mapping = ggplot2::aes(x = .data$time)) +
    ggplot2::geom_ribbon(
      ggplot2::aes(ymin = .data$band.low, ymax = .data$band.high, fill = .data$arm),
      bands,
      alpha = 0.15,
      na.rm = TRUE
    ) +
    ggplot2::geom_step(ggplot2::aes(y = .data$estimate, colour = .data$arm), steps, linewidth = 0.7) +
    ggplot2::labs(
      x = study[["outcome"]],
      y = paste("Chance of", event, "this time"),
      colour = action_of(study),
      fill = action_of(study),
      caption = "Each shaded band holds for all times at once."
    )
}

steps_of <- function(curve) {
  steps <- curve[["steps"]]
  arm <- rep(curve[["label"]], length(steps))
  data.frame(arm = arm, time = numbers(steps, 1), estimate = numbers(steps, 2))
}
