test_that("a withheld figure is NA, and is shown nowhere", {
  expect_warning(
    study <- estimate(experiment(), "y", "a", split = c(`0` = 90, `1` = 10), quiet = TRUE),
    "`despite = \"split\"`",
    class = "elsewise_warning"
  )
  modelled <- study$averages[[1]]$modelled
  averages <- tidy(study)
  expect_true(all(is.na(averages[c("estimate", "std.error", "conf.low", "conf.high", "p.value")])))
  expect_false(modelled %in% unlist(Filter(is.numeric, averages)))
  expect_identical(glance(study)$withheld, "split")

  text <- capture_output(print(study))
  expect_match(text, "withheld: failed split")
  expect_no_match(text, show_numbers(modelled, 3), fixed = TRUE)

  skip_if_not_installed("ggplot2")
  plot <- ggplot2::autoplot(study)
  drawn <- unlist(lapply(ggplot2::ggplot_build(plot)$data, function(layer) layer[["x"]]))
  expect_true(all(drawn == 0))
  expect_match(plot$labels$subtitle, "withheld")
})

test_that("a figure that is given despite a check says so", {
  study <- quietly(estimate(experiment(), "y", "a", split = c(`0` = 90, `1` = 10), despite = "split"))
  expect_false(is.na(tidy(study)$estimate))
  expect_identical(tidy(study)$despite, "split")
  expect_output(print(study), "despite failed split")
})

test_that("a panel that fails its check shows only the periods before the start", {
  states <- example_table("castle")
  is_ever_treated <- stats::ave(states$law, states$state, FUN = max)
  states$log_homicides <- states$log_homicides + 0.3 * is_ever_treated * (states$year - 2000)
  study <- quietly(estimate(states, "log_homicides", "law", id = "state", time = "year"))
  events <- tidy(study, "events")
  expect_identical(is.na(events$estimate), events$period >= 0)
})
