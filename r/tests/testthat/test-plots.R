skip_if_not_installed("ggplot2")

# The data of the layer that draws this kind of mark.
drawn <- function(plot, geom) {
  is_that <- vapply(plot$layers, function(layer) inherits(layer$geom, geom), NA)
  ggplot2::layer_data(plot, which(is_that)[[1]])
}

test_that("every picture of every design draws in silence", {
  withr::local_pdf(NULL)
  for (study in lapply(names(designs), study_of)) {
    for (type in plot_types(study)) {
      expect_silent(print(ggplot2::autoplot(study, type)))
    }
  }
})

test_that("averages and groups are drawn with their intervals", {
  study <- study_of("unconfounded")
  plot <- ggplot2::autoplot(study)
  expect_identical(drawn(plot, "GeomPoint")$x, tidy(study)$estimate)
  expect_identical(drawn(plot, "GeomLinerange")$xmax, tidy(study)$conf.high)
})

test_that("each design has its own picture", {
  survival <- study_of("survival")
  expect_setequal(drawn(ggplot2::autoplot(survival), "GeomRibbon")$ymin, tidy(survival, "survival")$band.low)
  panel <- study_of("panel")
  expect_identical(drawn(ggplot2::autoplot(panel), "GeomPoint")$y, tidy(panel, "events")$estimate)
  instrument <- study_of("instrument")
  bins <- tidy(instrument, "bins")
  expect_identical(drawn(ggplot2::autoplot(instrument), "GeomPoint")$y, c(bins$action, bins$outcome))
  curve <- drawn(ggplot2::autoplot(study_of("cutoff")), "GeomLine")
  expect_identical(curve$group == 2, curve$x >= 0)
})

test_that("a picture that the study lacks is refused", {
  expect_error(ggplot2::autoplot(study_of("cutoff"), "events"), "cutoff", class = "elsewise_input_error")
})
