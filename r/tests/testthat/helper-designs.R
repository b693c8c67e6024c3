# A study of each design, as R and as the command line ask for it.
designs <- list(
  unconfounded = list(
    table = "nhefs",
    arguments = list("wt82_71", "qsmk", id = "seqn", by = c("sex", "age:2"), level = 0.9),
    flags = "--outcome wt82_71 --action qsmk --id seqn --by sex --by age:2 --level 0.9"
  ),
  scorecard = list(
    table = "incentives",
    arguments = list(
      c("collected", "collected/distance"), "offered",
      ignore = "amount", randomized = TRUE, cluster = "village"
    ),
    flags = paste(
      "--outcome collected,collected/distance --action offered",
      "--ignore amount --randomised --cluster village"
    )
  ),
  dose = list(
    table = "incentives",
    arguments = list("collected", "amount", ignore = "offered", random_state = 3),
    flags = "--outcome collected --action amount --ignore offered --seed 3"
  ),
  survival = list(
    table = "colon",
    arguments = list("days", "treatment", observed = "died", id = "patient", split = "equal", at = 1826),
    flags = "--outcome days --action treatment --observed died --id patient --split equal --at 1826"
  ),
  competing = list(
    table = "liver",
    arguments = list("days", "treatment", observed = "ending", cause = "death", id = "patient", at = 1826),
    flags = "--outcome days --action treatment --observed ending --cause death --id patient --at 1826"
  ),
  fixed_effects = list(
    table = "castle",
    arguments = list("log_homicides", "law", within = c("state", "year"), cluster = c("state", "year")),
    flags = "--outcome log_homicides --action law --within state,year --cluster state,year"
  ),
  panel = list(
    table = "castle",
    arguments = list("log_homicides", "law", id = "state", time = "year"),
    flags = "--outcome log_homicides --action law --id state --time year"
  ),
  synthetic_control = list(
    table = "prisons",
    arguments = list("prisoners", "expanded", id = "state", time = "year"),
    flags = "--outcome prisoners --action expanded --id state --time year"
  ),
  instrument = list(
    table = "schooling",
    arguments = list("log_wage", "schooling", instrument = "near_college"),
    flags = "--outcome log_wage --action schooling --instrument near_college"
  ),
  cutoff = list(
    table = "transfers",
    arguments = list("support", "paid", running = "income", cutoff = 0),
    flags = "--outcome support --action paid --running income --cutoff 0"
  )
)

study_of <- function(name, verb = estimate) {
  design <- designs[[name]]
  quietly(do.call(verb, c(list(example_table(design$table)), design$arguments)))
}
