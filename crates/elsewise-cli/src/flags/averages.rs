//! The flags that say which average is wanted.

use std::borrow::Cow;

use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use elsewise::internal::Ranges;
use elsewise::{Among, Averaging, Column, Model, Questions, Result, Table};
use elsewise_io::Selection;

const ROWS_AT_ONCE: usize = 20_000;

#[derive(Args)]
pub struct EndFlags {
    /// The action to start from: a value, `own`, or a step such as -10%. Repeat it for more columns
    #[arg(long, value_name = "COL=V", required = true)]
    pub from: Vec<String>,
    /// The action to change to
    #[arg(long, value_name = "COL=V", required = true)]
    pub to: Vec<String>,
}

impl EndFlags {
    pub fn questions(&self) -> Result<(Questions, Questions)> {
        Ok((Questions::parse(&self.from)?, Questions::parse(&self.to)?))
    }
}

#[derive(Args)]
pub struct AmongFlag {
    /// The units to average over: all, those that got the last action or the first, or those that could have got either
    #[arg(long, value_name = "WHOM", default_value = "all")]
    #[arg(value_parser = PossibleValuesParser::new(["all", "treated", "untreated", "overlap"]).try_map(|name| name.parse::<Among>()))]
    pub among: Among,
}

#[derive(Args)]
pub struct HorizonFlag {
    /// Average the time cut at T [default: for censored times, about the time that a tenth of the training rows reached]
    #[arg(long, value_name = "T", allow_negative_numbers = true)]
    horizon: Option<f64>,
}

impl HorizonFlag {
    pub fn apply(&self, model: Model) -> Result<Model> {
        self.horizon.map_or(Ok(model.clone()), |horizon| model.with_horizon(horizon))
    }

    pub fn is_given(&self) -> bool {
        self.horizon.is_some()
    }
}

#[derive(Args)]
pub struct AverageFlags {
    #[command(flatten)]
    population: AmongFlag,
    /// Give an average effect as the ratio of the two means, in place of their difference
    #[arg(long)]
    ratio: bool,
}

impl AverageFlags {
    pub fn averaging(&self) -> Averaging {
        let mut averaging = Averaging::default();
        (averaging.among, averaging.ratio) = (self.population.among, self.ratio);
        averaging
    }
}

/// The column that groups the units, and its ranges if it is cut.
pub struct Grouping {
    pub name: String,
    ranges: Option<Ranges>,
}

impl Grouping {
    /// Ranges cost a pass over the table, and 8 bytes a row.
    pub(super) fn new(selection: &mut Selection, name: &str, count: Option<usize>) -> Result<Self> {
        let cut = |count: usize| {
            let mut values = Vec::new();
            selection.for_each_chunk(ROWS_AT_ONCE, |part| {
                Ranges::values(&part, name).map(|more| values.extend(more))
            })?;
            Ranges::new(values, count)
        };
        Ok(Self { name: name.into(), ranges: count.map(cut).transpose()? })
    }

    pub fn groups<'t>(&self, part: &'t Table) -> Result<Cow<'t, Column>> {
        match &self.ranges {
            Some(ranges) => Ok(Cow::Owned(ranges.labels(&Ranges::values(part, &self.name)?))),
            None => part.column(&self.name).map(Cow::Borrowed),
        }
    }
}
