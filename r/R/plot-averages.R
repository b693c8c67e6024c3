# Each average and group, with its interval.

plot_averages <- function(study) {
  averages <- tidy(study)
  measure <- headline_of(study)[["measure"]]
  no_effect <- if (measure == "difference") 0 else 1
  labels <- ifelse(is.na(averages$group), averages$term, paste0(averages$term, ", ", group_labels(averages)))
  averages$label <- factor(labels, rev(unique(labels)))
  averages$outcome <- factor(averages$outcome, unique(averages$outcome))
  averages$remark <- remarks_on(averages[c("despite", "withheld")])
  given <- averages[!is.na(averages$estimate), ]
  remarked <- averages[nzchar(averages$remark), ]

  ggplot2::ggplot(averages, ggplot2::aes(y = .data$label)) +
    ggplot2::geom_blank() +
    ggplot2::geom_vline(xintercept = no_effect, colour = "grey60") +
    ggplot2::geom_linerange(
      ggplot2::aes(xmin = .data$conf.low, xmax = .data$conf.high),
      given,
      colour = ink,
      na.rm = TRUE
    ) +
    ggplot2::geom_point(ggplot2::aes(x = .data$estimate), given, colour = ink, size = 2.5) +
    ggplot2::geom_text(
      ggplot2::aes(x = no_effect, label = paste0(" ", .data$remark)),
      remarked,
      hjust = "inward",
      vjust = -0.8,
      colour = "grey30"
    ) +
    ggplot2::scale_x_continuous(breaks = if (nrow(given) == 0) no_effect else ggplot2::waiver()) +
    ggplot2::facet_wrap("outcome", scales = "free_x") +
    ggplot2::labs(
      x = paste0("The ", chartr("_", " ", measure), ", with its ", confidence_words(study)),
      y = NULL,
      caption = paste(strwrap(study[["estimand"]], 80), collapse = "\n")
    )
}
