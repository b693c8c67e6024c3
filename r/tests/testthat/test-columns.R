groups_of <- function(table, by, ...) {
  study <- quietly(estimate(table, "y", "a", by = by, randomised = TRUE, ...))
  tidy(study)$group[-1]
}

test_that("doubles lose no digit", {
  table <- experiment()
  table$y <- table$y * pi / 3
  answers <- quietly(whatif(quick_model(table), table, list(a = "own")))
  expect_identical(answers$median, table$y)

  doses <- c(0.1 + 0.2, 1 / 3, 1e-300, 1e5, -2)
  expect_identical(parse_numbers(spell(doses)), doses)
  expect_identical(spell(c(0.95, 1e5, Inf)), c("0.95", "100000", "inf"))
})

test_that("labels stay labels, whatever they look like", {
  table <- experiment(400)
  for (labels in list(c("01", "1", "1.0", "1.00"), c("NA", "EU", "NULL", "nan"), c("no", "yes"))) {
    cells <- rep(labels, each = 400 / length(labels))
    for (column in list(cells, factor(cells))) {
      table$label <- column
      expect_setequal(groups_of(table, "label"), labels)
      study <- quietly(estimate(table, "y", "a", randomised = TRUE))
      expect_contains(texts(study$table_one, "category"), labels)
    }
  }
})

test_that("a factor of digits is a set of treatments, and comes back as that factor", {
  table <- experiment(300)
  table$a <- factor(rep(c("10", "20", "30"), 100), c("30", "20", "10"))
  table$y <- table$x + as.integer(table$a) + sin(seq_len(300))
  study <- quietly(estimate(table, "y", "a", control = 30))
  expect_identical(tidy(study)$term, c("a: 10 vs 30", "a: 20 vs 30"))
  expect_identical(quietly(predict(quick_model(table), table))$a, table$a)
})

test_that("truth values are actions and outcomes", {
  table <- experiment()
  table$y <- as.integer(table$y > 1)
  truths <- data.frame(x = table$x, a = table$a == 1, y = table$y == 1)
  difference <- function(table) tidy(quietly(estimate(table, "y", "a", estimator = "difference")))$estimate
  expect_equal(difference(truths), difference(table))
  answers <- quietly(whatif(quick_model(truths), truths[1, ], list(a = c(TRUE, FALSE))))
  expect_identical(answers$a, c(TRUE, FALSE))
})

test_that("dates, moments and durations count in days", {
  table <- experiment()
  days <- 19000 + withr::with_seed(2, sample(400, 200))
  untreated_mean <- function(outcome) {
    table$y <- outcome
    tidy(quietly(estimate(table, "y", "a", randomised = TRUE, evidence = character())))$mean.from
  }
  expected <- mean(days[table$a == 0])
  moments <- .POSIXct((days + 0.25) * 86400, tz = "Asia/Tokyo")
  expect_equal(untreated_mean(.Date(days)), expected, tolerance = 1e-12)
  expect_equal(untreated_mean(moments), expected + 0.25, tolerance = 1e-12)
  expect_equal(untreated_mean(as.difftime(days * 24, units = "hours")), expected, tolerance = 1e-12)
})

test_that("a date is a cutoff", {
  table <- experiment(400)
  table$day <- as.Date("2024-01-01") + -200:199
  table$a <- as.integer(table$day >= "2024-01-01")
  study <- quietly(estimate(table, "y", "a", running = "day", cutoff = as.Date("2024-01-01")))
  expect_equal(study$cutoff, as.double(as.Date("2024-01-01")))
})

test_that("a panel's ids and times come back in their types", {
  states <- example_table("castle")
  states$state <- sprintf("%03d", states$state)
  dates <- as.Date(paste0(states$year, "-07-01"))
  moments <- as.POSIXct(paste0(states$year, "-07-01 08:30:00"), tz = "Asia/Tokyo")
  for (times in list(dates, moments)) {
    states$year <- times
    analysis <- quietly(analyze(states, "log_homicides", "law", id = "state", time = "year"))
    answers <- quietly(whatif(analysis$model, states, list(law = 0)))
    expect_identical(answers[c("state", "year")], states[c("state", "year")])
    expect_identical(analysis$answers[c("state", "year")], states[c("state", "year")])
  }
})

test_that("NA is blank in every type", {
  table <- experiment()
  table$y[1:3] <- NA
  table$label <- rep(c("NA", "NA", NA, NA), 50)
  table$day <- replace(as.Date("2024-01-01") + seq_len(200) %% 9, 5:9, NA)
  table$truth <- rep(c(TRUE, NA, FALSE, TRUE, FALSE), 40)
  table$nothing <- factor(NA)
  expect_identical(glance(quietly(estimate(table, "y", "a")))$nobs, 197)
  expect_setequal(groups_of(table, "label"), c("NA", ""))
})

test_that("`row` is the row of the data frame, even after one that is all NA", {
  table <- experiment()
  model <- quick_model(table)
  gapped <- table[c(1, NA, 2), ]
  answers <- quietly(whatif(model, gapped, list(a = "own")))
  expect_identical(answers$row, 1:3)
  expect_identical(answers$median, gapped$y)
  asked <- quietly(whatif(model, gapped, data.frame(row = 3, a = 1)))
  expect_identical(asked$row, 3L)
  expect_identical(asked$median, table$y[[2]])
})

odd_study <- function() {
  table <- experiment()
  arms <- c("caf\u00e9, noir", "\u8336")
  table$a <- arms[table$a + 1]
  table$z <- rep(c("1", "1", "01", "01"), 50)
  names(table) <- c("--x $(id) 'q'", "drink (\u8336)", "gain, in \u20ac", " Gr\u00f6\u00dfe ")
  names(table)[[4]] <- iconv(names(table)[[4]], "UTF-8", "latin1")
  ends <- lapply(arms, stats::setNames, names(table)[[2]])
  quietly(estimate(
    table, names(table)[[3]], names(table)[[2]],
    evidence = names(table)[c(1, 4)], from = ends[[1]], to = ends[[2]], level = 0.975
  ))
}

test_that("odd names and text beyond ASCII arrive as they are", {
  study <- odd_study()
  expect_identical(tidy(study)$outcome, "gain, in \u20ac")
  expect_match(tidy(study)$term, "^drink \\(\u8336\\): \u8336 vs \"?caf\u00e9, noir")
  expect_contains(texts(study$table_one, "column"), c("--x $(id) 'q'", "Gr\u00f6\u00dfe"))
  expect_contains(texts(study$table_one, "category"), c("1", "01"))
  expect_equal(tidy(study)$estimate, 2, tolerance = 0.2)
})

test_that("the locale and the options change nothing", {
  expected <- odd_study()
  withr::local_options(OutDec = ",", scipen = -5, digits = 3)
  withr::local_locale(LC_CTYPE = "C", LC_COLLATE = "C")
  withr::local_timezone("Pacific/Auckland")
  expect_identical(odd_study(), expected)
  expect_output(print(expected), "97.5%", fixed = TRUE)
})

test_that("a column that no table can hold is refused by its name", {
  table <- experiment()
  table$nested <- as.list(table$x)
  expect_error(estimate(table, "y", "a"), "'nested'", class = "elsewise_input_error")
})
