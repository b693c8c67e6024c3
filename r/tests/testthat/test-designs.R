for (name in names(designs)) {
  test_that(paste("the", name, "study has the command line's figures"), {
    out <- withr::local_tempfile(fileext = ".csv")
    files <- c(example_path(designs[[name]]$table), "--json", "--out", out)
    findings <- parse_json(command_line("estimate", files, designs[[name]]$flags))
    written <- read_exactly(out)
    study <- study_of(name)
    averages <- tidy(study)

    expect_identical(study[names(findings)], findings)
    expect_false(anyNA(averages$estimate))
    expect_identical(averages$term, written$term)
    expect_identical(averages$group, as.character(written$group))
    expect_identical(
      unname(averages[c("outcome", "estimate", "std.error", "conf.low", "conf.high", "p.value")]),
      unname(written[c("outcome", "estimate", "std_error", "ci_low", "ci_high", "p_value")])
    )
    expect_identical(glance(study)$design, findings$design)
    expect_output(print(study), show_numbers(written$estimate[[1]], 3), fixed = TRUE)
    for (part in names(study_parts)) {
      expect_s3_class(tidy(study, part), "data.frame")
    }
  })
}

test_that("each design's own parts are tidy", {
  panel <- study_of("panel")
  expect_identical(tidy(panel, "events")$period, as.double(-8:4))
  expect_identical(tidy(panel, "events")$band.high[[1]], panel$events[[1]]$band[[2]])
  expect_equal(sum(tidy(study_of("synthetic_control"), "donors")$weight), 1)
  expect_identical(tidy(study_of("instrument"), "stages")$term, c("first_stage", "intention_to_treat"))
  expect_identical(sum(tidy(study_of("cutoff"), "bins")$rows), 1948)
  at_the_start <- subset(tidy(study_of("survival"), "survival"), time == 0)
  expect_identical(at_the_start$n.risk[order(at_the_start$arm)], c(310, 304, 315))
})

test_that("a level other than the study's is refused", {
  study <- study_of("unconfounded")
  expect_identical(tidy(study, conf.int = TRUE, conf.level = 0.9), tidy(study))
  expect_error(tidy(study, conf.level = 0.95), "90% confidence", class = "elsewise_input_error")
})

test_that("a plan has the command line's figures", {
  flags <- "--outcome collected --ignore offered,amount --cluster village --effect 5% --power 0.9 --json"
  expected <- parse_json(command_line("power", example_path("incentives"), flags))
  plan <- quietly(power_analysis(
    example_table("incentives"), "collected",
    effect = "5%", power = 0.9, ignore = c("offered", "amount"), cluster = "village"
  ))
  expect_identical(unclass(plan), expected)
  expect_output(print(plan), as.character(expected$rows))
})
