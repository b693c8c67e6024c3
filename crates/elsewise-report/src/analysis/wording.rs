//! The findings in plain words. The terminal and the page say the same sentences.

use super::Analysis;
use crate::labels::Labels;
use crate::number::{Digits, counted, percent};
use crate::words::{capitalised, interval_cell};
use elsewise::internal::findings::{Contrast, Headline, OWN, Point, Sweep, UnitEffects, settings};
use elsewise::internal::level_in_words;
use elsewise::{Among, AverageEffect};

/// Such as `raising price by 10%` or `setting price to 5`.
fn move_from_own(column: &str, value: &str) -> String {
    match (value.strip_prefix("own+"), value.strip_prefix("own-")) {
        (Some(step), _) => format!("raising {column} by {step}"),
        (_, Some(step)) => format!("lowering {column} by {step}"),
        _ => format!("setting {column} to {value}"),
    }
}

/// Words for a sweep and its parts.
pub(super) trait SweepWording {
    /// Such as `qsmk = 1`.
    fn title(&self, point: &Point) -> String;

    fn name(&self) -> &str;
}

impl SweepWording for Sweep {
    fn title(&self, point: &Point) -> String {
        self.action.as_ref().map_or(point.label.clone(), |column| format!("{column} = {}", point.label))
    }

    fn name(&self) -> &str {
        self.action.as_deref().unwrap_or("action")
    }
}

impl Analysis {
    /// Such as `changing qsmk from 0 to 1`.
    pub(super) fn change(&self, sweep: &Sweep, contrast: &Contrast) -> String {
        let [from, to] = sweep.ends(contrast).map(|point| point.label.as_str());
        let Some(column) = &sweep.action else {
            let moves: Vec<String> =
                sweep.held.iter().map(|(column, value)| move_from_own(column, value)).collect();
            return moves.join(" and ");
        };
        let change = if from == OWN {
            move_from_own(column, to)
        } else {
            Labels(&self.wording).change(column, from, to)
        };
        if sweep.held.is_empty() { change } else { format!("{change} (at {})", settings(&sweep.held)) }
    }

    /// The outcome, or the chance of it if it is 0 or 1.
    pub(super) fn quantity(&self) -> String {
        match self.horizon {
            _ if self.is_binary() => match &self.positive {
                Some(label) => format!("the chance of {} = {label}", self.outcome),
                None => format!("the chance of {}", self.outcome),
            },
            Some(horizon) => format!("{} (up to {horizon})", self.outcome),
            None => self.outcome.clone(),
        }
    }

    pub(super) fn average_title(&self) -> String {
        if self.is_binary() { capitalised(&self.quantity()) } else { format!("Average {}", self.quantity()) }
    }

    pub(super) fn subject(&self) -> String {
        let actions: Vec<&str> = match self.sweeps.first() {
            Some(Sweep { action: None, held, .. }) => {
                held.iter().map(|(column, _)| column.as_str()).collect()
            }
            _ => self.sweeps.iter().map(Sweep::name).collect(),
        };
        let rows = counted(self.rows, "row");
        match actions.is_empty() {
            true => format!("Predicting {} · {rows}", self.outcome),
            false => format!("The effect of {} on {} · {rows}", actions.join(", "), self.outcome),
        }
    }

    pub(super) fn digits(&self, size: f64, significant: i32, suffix: &'static str) -> Digits {
        let digits = Digits::of(size, significant);
        if self.is_binary() { digits.hundredths(suffix) } else { digits }
    }

    /// An average is known to about its interval's half width, which gets two digits.
    pub(super) fn half_width(&self, interval: Option<(f64, f64)>) -> f64 {
        let half_width =
            interval.map(|(low, high)| (high - low) / 2.0).filter(|&half_width| half_width > 0.0);
        half_width.unwrap_or(self.fit.baseline_crps / 10.0)
    }

    pub(super) fn effect_digits(&self, contrast: &Contrast) -> Digits {
        self.digits(self.half_width(contrast.average.interval), 2, " points")
    }

    pub(super) fn level_digits(&self, points: &[Point]) -> Digits {
        let half_widths = points.iter().map(|point| self.half_width(point.interval));
        self.digits(half_widths.fold(f64::INFINITY, f64::min), 2, "%")
    }

    /// For single units, which are known to about the model's error.
    pub(super) fn unit_digits(&self) -> Digits {
        self.digits(self.fit.scores.crps, 2, " points")
    }

    pub(super) fn headline_sentence(&self) -> String {
        let (quantity, outcome) = (self.quantity(), &self.outcome);
        let Some((sweep, contrast)) = self.main_effect() else {
            return if self.headline == (Headline::Prediction { helps: true }) {
                format!(
                    "The evidence removes {} of the error in predicting {outcome}.",
                    percent(self.fit.skill())
                )
            } else {
                format!("The evidence does not help to predict {outcome}.")
            };
        };
        let title = |at: usize| sweep.title(&sweep.points[at]);
        let turn = |turns: &str, at: usize| {
            let level = self.level_digits(&sweep.points).show(sweep.points[at].mean);
            format!("On average, {quantity} {turns} near {}, at {level}.", title(at))
        };
        match self.headline {
            Headline::Ranking { highest, lowest } => {
                format!(
                    "On average, {quantity} is highest under {} and lowest under {}.",
                    title(highest),
                    title(lowest)
                )
            }
            Headline::Alike => {
                format!(
                    "On average, none of the {} values of {} clearly differs from another in {quantity}.",
                    sweep.points.len(),
                    sweep.name()
                )
            }
            Headline::Peak { at } => turn("peaks", at),
            Headline::Trough { at } => turn("is lowest", at),
            Headline::Effect | Headline::Unanswered | Headline::Prediction { .. } => {
                self.effect_sentence(sweep, contrast)
            }
        }
    }

    pub(super) fn effect_sentence(&self, sweep: &Sweep, contrast: &Contrast) -> String {
        let sentence = self.finding_of(sweep, contrast);
        match contrast.asked.reservation() {
            Some(reservation) => format!("{}, {reservation}.", sentence.trim_end_matches('.')),
            None => sentence,
        }
    }

    fn finding_of(&self, sweep: &Sweep, contrast: &Contrast) -> String {
        let (change, quantity, average) =
            (capitalised(&self.change(sweep, contrast)), self.quantity(), &contrast.asked);
        let whom = if average.among == Among::All {
            String::new()
        } else {
            format!(" among {}", average.among.in_words())
        };
        if average.interval.is_none() {
            let whom = average.among.in_words();
            return format!(
                "This table cannot tell what {} does to {quantity} for {whom}.",
                self.change(sweep, contrast)
            );
        }
        if !contrast.is_clear() {
            return format!("{change} has no clear effect on {quantity} on average{whom}.");
        }
        if average.ratio {
            return format!(
                "{change} multiplies {quantity} by {} on average{whom}.",
                self.asked_digits(contrast).show(average.estimate)
            );
        }
        let direction = match (self.is_in_doubt(), average.estimate > 0.0) {
            (false, true) => "raises",
            (false, false) => "lowers",
            (true, true) => "may raise",
            (true, false) => "may lower",
        };
        let size =
            self.effect_digits(contrast).show(average.estimate.abs()).replace("points", "percentage points");
        format!("{change} {direction} {quantity} by {size} on average{whom}.")
    }

    /// For the effect as it was asked for, which may be a ratio.
    pub(super) fn asked_digits(&self, contrast: &Contrast) -> Digits {
        match contrast.asked.interval {
            _ if !contrast.asked.ratio => self.effect_digits(contrast),
            Some((low, high)) if low < high => Digits::of((high - low) / 2.0, 2),
            _ => Digits::of(1.0, 3),
        }
    }

    /// That effect, unless it is withheld.
    pub(super) fn effect_figure(&self, contrast: &Contrast) -> String {
        self.figure(contrast, &contrast.asked)
    }

    /// An average of the same effect, such as a group's or another estimator's.
    pub(super) fn figure(&self, contrast: &Contrast, average: &AverageEffect) -> String {
        let digits = self.asked_digits(contrast);
        match average.withheld {
            Some(_) => "–".into(),
            None if average.ratio => format!("×{}", digits.show(average.estimate)),
            None => digits.signed(average.estimate),
        }
    }

    /// Such as `95% interval`.
    pub(super) fn interval_name(&self) -> String {
        format!("{} interval", level_in_words(self.level))
    }

    pub(super) fn confidence_name(&self) -> String {
        format!("{} confidence interval", level_in_words(self.level))
    }

    pub(super) fn confidence(&self, contrast: &Contrast) -> String {
        self.confidence_of(contrast, &contrast.asked)
    }

    /// Its interval, its p-value and any reservation, or the check that withholds it.
    pub(super) fn confidence_of(&self, contrast: &Contrast, average: &AverageEffect) -> String {
        let interval = match (average.interval, average.withheld) {
            (Some(ends), _) => {
                format!("{} {}", self.confidence_name(), self.asked_digits(contrast).range(ends))
            }
            (_, Some(check)) => format!("withheld, since it fails {check}"),
            _ => "by the model alone".into(),
        };
        Vec::from_iter([interval].into_iter().chain(average.p_in_words()).chain(average.reservation()))
            .join(", ")
    }

    /// Such as `region = north`.
    pub(super) fn group_name(&self, average: &AverageEffect) -> String {
        format!("{} = {}", self.by.as_deref().unwrap_or("group"), average.group_in_words())
    }

    /// What the model's uncorrected average is an average of.
    pub(super) fn modelled_name(&self) -> &'static str {
        if self.fit.has_mean { "mean predicted effect" } else { "average shift of the predicted median" }
    }

    /// What stands for a unit's effect.
    pub(super) fn centre_name(&self) -> &'static str {
        if self.fit.has_mean { "expected" } else { "median" }
    }

    pub(super) fn best_combination(&self) -> Option<String> {
        let digits = self.level_digits(&self.combinations);
        let [low, high] = self
            .extreme_combinations()?
            .map(|point| format!("{} ({})", point.label, digits.show(point.mean)));
        Some(format!("Of the combinations in support, the average is highest at {high} and lowest at {low}."))
    }

    /// How sure one unit's effect is. A 0/1 outcome's interval would say next to nothing.
    pub(super) fn unit_doubt(&self, effects: &UnitEffects) -> Option<String> {
        let interval = self.unit_digits().range(effects.spread.typical_interval);
        (!self.is_binary()).then(|| format!("A typical unit's own 90% interval is {interval}."))
    }

    pub(super) fn flips(&self, effects: &UnitEffects) -> String {
        let centre = self.centre_name();
        if effects.flips == 0.0 {
            return format!("No unit's {centre} effect changes sign as the coupling varies.");
        }
        format!(
            "For {} of units, the {centre} effect changes sign as the coupling varies.",
            percent(effects.flips)
        )
    }

    /// A point's label, average, interval and share in support.
    pub(super) fn point_figures(&self, point: &Point, digits: Digits) -> Vec<String> {
        let interval = interval_cell(point.interval, point.withheld, &point.despite, digits);
        vec![point.label.clone(), digits.show(point.mean), interval, percent(point.supported)]
    }
}
