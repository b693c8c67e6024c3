//! From a caller's frame to a table, by the rules of the command line's reader.

use elsewise::internal::find_name;
use elsewise::{Column, Metric, Roles};
use elsewise_io::{DateOrder, DecimalMark, Kind, ReadOptions, wanted};
use pyo3::prelude::*;
use serde::Deserialize;

use crate::columns::{Table, typed};
use crate::json;
use crate::model::Model;
use crate::notes::{Told, told};
use crate::study::StudyModel;
use crate::work::{raised, run_here};

#[derive(Default, Deserialize)]
#[serde(default)]
struct Spelling {
    blank: Vec<String>,
    decimal: Option<Mark>,
    dates: Option<Order>,
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Mark {
    Point,
    Comma,
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Order {
    DayFirst,
    MonthFirst,
}

/// A frame whose columns are converted only if they are wanted.
#[derive(FromPyObject)]
struct Frame<'py> {
    #[pyo3(attribute("readable"))]
    names: Vec<String>,
    indexes: Vec<String>,
    arrow: Bound<'py, PyAny>,
}

/// A table, and what was guessed about it.
type Read = (Table, Told);

#[pyclass(frozen, module = "elsewise._native")]
pub struct Reader(ReadOptions);

#[pymethods]
impl Reader {
    #[new]
    fn new(spelling: &str) -> PyResult<Self> {
        let (Spelling { blank, decimal, dates }, mut options) =
            (json::read(spelling)?, ReadOptions::default());
        options.blanks = blank;
        options.decimal = decimal.map(|mark| match mark {
            Mark::Point => DecimalMark::Point,
            Mark::Comma => DecimalMark::Comma,
        });
        options.dates = dates.map(|order| match order {
            Order::DayFirst => DateOrder::DayFirst,
            Order::MonthFirst => DateOrder::MonthFirst,
        });
        Ok(Self(options))
    }

    /// The frame's own spelling of a column's name.
    #[staticmethod]
    fn find(names: Vec<String>, name: &str) -> PyResult<String> {
        Ok(names[find_name(&names, name).map_err(raised)?].clone())
    }

    /// For each outcome in some lists, its column, and its denominator if it is a ratio.
    #[staticmethod]
    fn metrics(names: Vec<String>, lists: Vec<String>) -> PyResult<Vec<(String, Option<String>)>> {
        let metrics =
            Metric::parse_all(&lists, |name| Ok(names[find_name(&names, name)?].clone())).map_err(raised)?;
        Ok(metrics.into_iter().map(|metric| (metric.column, metric.per)).collect())
    }

    /// The columns to train on, and their roles. All names must be in the frame's own spelling.
    fn training(
        &self,
        frame: Frame<'_>,
        roles: &str,
        text: Vec<String>,
        number: Vec<String>,
        positive: Option<&str>,
        by: Vec<String>,
    ) -> PyResult<(Read, String)> {
        let mut roles: Roles = json::read(roles)?;
        let (mut columns, left_out) =
            wanted::training(&frame.names, &frame.indexes, &mut roles, &text, &number);
        by.iter()
            .try_for_each(|by| wanted::add_grouping(&mut columns, &frame.names, &mut roles, by))
            .map_err(raised)?;
        let mut reader = Self(self.0.clone());
        positive.into_iter().for_each(|word| reader.0.count_as_one(&roles.outcome, word));
        let (table, mut notes) = reader.read(&frame, columns, None)?;
        notes.extend(told(&left_out));
        Ok(((table, notes), json::write(&roles)?))
    }

    /// The model, remembering this reader's words for a blank.
    fn remembered_by(&self, model: &Model) -> Model {
        Model(model.0.with_blank_words(&self.0.blanks))
    }

    fn remembered_by_study(&self, model: &StudyModel) -> StudyModel {
        StudyModel(model.0.with_blank_words(&self.0.blanks))
    }

    fn study(&self, frame: Frame<'_>, model: &StudyModel, by: Vec<String>) -> PyResult<Read> {
        let columns = wanted::study(&frame.names, &model.0, &by).map_err(raised)?;
        Self(self.0.clone().for_study(&model.0)).read(&frame, columns, None)
    }

    fn units(&self, frame: Frame<'_>, model: &Model, with_records: bool, by: Option<&str>) -> PyResult<Read> {
        let mut columns = wanted::units(&frame.names, &model.0, with_records);
        // A policy's budget is of the weighted units, with records or without.
        if with_records || model.0.roles().weight.is_some() {
            wanted::add_design(&mut columns, &frame.names, &model.0);
        }
        let roles = &mut Roles::default();
        by.map(|by| wanted::add_grouping(&mut columns, &frame.names, roles, by))
            .transpose()
            .map_err(raised)?;
        self.read(&frame, columns, Some(model))
    }

    fn outcomes(&self, frame: Frame<'_>, model: &Model) -> PyResult<Vec<f64>> {
        let (Table(table), _) =
            self.read(&frame, vec![(model.0.roles().outcome.clone(), Kind::Number)], Some(model))?;
        Ok(if let [Column::Numbers(numbers)] = table.columns() { numbers.clone() } else { Vec::new() })
    }

    fn queries(&self, frame: Frame<'_>, model: &Model, id: &str) -> PyResult<Read> {
        self.read(&frame, wanted::queries(&frame.names, &model.0, id), Some(model))
    }
}

impl Reader {
    fn read(&self, frame: &Frame<'_>, wanted: Vec<(String, Kind)>, model: Option<&Model>) -> PyResult<Read> {
        let options = model.map(|model| &model.0).into_iter().fold(self.0.clone(), ReadOptions::for_model);
        let (py, mut columns) = (frame.arrow.py(), Vec::new());
        for (name, kind) in wanted {
            py.check_signals()?;
            let name = &frame.names[find_name(&frame.names, &name).map_err(raised)?];
            columns.push((typed(name, &frame.arrow.call1((name,))?)?, kind));
        }
        let (table, notes) = run_here(py, |go_on| elsewise_io::interpret(columns, &options, go_on))?;
        Ok((Table(table), told(&notes)))
    }
}
