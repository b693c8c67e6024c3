//! Which of a table's columns each job reads, and as what. The others are not even parsed.

use elsewise::internal::{ColumnInfo, Ranges, find_name};
use elsewise::{Model, Notes, Result, Roles, StudyModel};

use crate::message::{guess, quoted};
use crate::{Kind, Levels};

/// The columns of the design that hold numbers.
fn measures(roles: &Roles) -> impl Iterator<Item = &String> {
    let flag = roles.observed.iter().filter(|_| roles.cause.is_none());
    roles.weight.iter().chain(roles.propensity_column()).chain(flag).chain(&roles.count).chain(&roles.entry)
}

/// Those that name groups of rows.
fn levels(roles: &Roles) -> impl Iterator<Item = &String> {
    roles.cluster.iter().chain(&roles.second_cluster).chain(&roles.within).chain(&roles.strata)
}

/// The columns that have a role, with `text` read as categories and `number` as numbers.
/// All names must be in the table's own spelling. Ignored columns are dropped from `roles` too.
/// Those that are a frame's `indexes` are read only if a role names them, and otherwise get a note.
pub fn training(
    names: &[String],
    indexes: &[String],
    roles: &mut Roles,
    text: &[String],
    number: &[String],
) -> (Vec<(String, Kind)>, Notes) {
    let outcomes = roles.outcome_columns();
    let is_measure =
        |name: &String| measures(roles).chain(&roles.running).chain(&outcomes).any(|other| other == name);
    let holds_causes = |name: &String| roles.cause.is_some() && roles.observed.as_ref() == Some(name);
    let is_of_the_design =
        |name: &String| roles.time.as_ref() == Some(name) || roles.instruments.contains(name);
    let is_id = |name: &String| {
        let is_evidence = roles.evidence.iter().flatten().any(|other| other == name);
        let is_a_level = levels(roles).any(|other| other == name) && !is_of_the_design(name);
        roles.id.as_ref() == Some(name) || (!is_evidence && is_a_level)
    };
    let has_role = |name: &String| {
        let mut inputs = roles.actions.iter().chain(&roles.context).chain(roles.evidence.iter().flatten());
        is_measure(name)
            || is_id(name)
            || is_of_the_design(name)
            || holds_causes(name)
            || inputs.any(|input| input == name)
    };
    let kind = |name: &String| {
        if is_measure(name) || (number.contains(name) && !is_id(name)) {
            Kind::Number
        } else if is_id(name) {
            Kind::Id
        } else if text.contains(name) || holds_causes(name) {
            Kind::Text
        } else {
            Kind::Infer
        }
    };
    let is_by_default = |name: &String| {
        roles.evidence.is_none() && !roles.ignore.contains(name) && !is_a_nameless_index(name)
    };
    let is_used = |name: &&String| has_role(name) || (is_by_default(name) && !indexes.contains(name));
    let columns = names.iter().filter(is_used).map(|name| (name.clone(), kind(name))).collect();
    let left_out = |name: &String| {
        guess(format!(
            "{} is the frame's index, so it is no evidence (`id` names the units by it)",
            quoted(name)
        ))
    };
    let notes = indexes.iter().filter(|name| is_by_default(name) && !has_role(name)).map(left_out).collect();
    // Those left are contradictions, which the library words.
    roles.ignore = roles.ignore.iter().filter(|name| has_role(name)).cloned().collect();
    (columns, notes)
}

/// Adds the column that `by` groups the units by. One that is read for that alone is ignored as evidence.
pub fn add_grouping(
    columns: &mut Vec<(String, Kind)>,
    names: &[String],
    roles: &mut Roles,
    by: &str,
) -> Result<()> {
    let (name, ranges) = Ranges::parse(by, |name| find_name(names, name).is_ok());
    let name = &names[find_name(names, name)?];
    if columns.iter().all(|(known, _)| find_name(std::slice::from_ref(known), name).is_err()) {
        columns.push((name.clone(), if ranges.is_some() { Kind::Number } else { Kind::Text }));
        roles.ignore.push(name.clone());
    }
    Ok(())
}

/// pandas and Dask store an index that has no name under these.
fn is_a_nameless_index(name: &str) -> bool {
    name.starts_with("__index_level_") || name == "__null_dask_index__"
}

/// The columns of a table of units, each as the kind that the model was trained on.
pub fn units(names: &[String], model: &Model, with_records: bool) -> Vec<(String, Kind)> {
    let (roles, is_there) = (model.roles(), |name: &str| find_name(names, name).is_ok());
    let id = roles.id.iter().filter(|name| is_there(name)).map(|name| (name.clone(), Kind::Id));
    let outcome = with_records.then(|| (roles.outcome.clone(), Kind::Number));
    // Without records, only a question that keeps the unit's own action needs its column.
    let actions = model.action_columns().into_iter().filter(|action| with_records || is_there(&action.name));
    let inputs = model.evidence_columns().into_iter().chain(actions).map(with_kind);
    let mut columns: Vec<_> = id.chain(inputs).chain(outcome).collect();
    add(&mut columns, names, roles.observed.iter().filter(|_| with_records).map(|name| (name, Kind::Number)));
    add(&mut columns, names, roles.within.iter().map(|name| (name, Kind::Id)));
    columns
}

/// The columns that the model of a study reads, each as it first did, and those that `by` groups the units by.
pub fn study(names: &[String], model: &StudyModel, by: &[String]) -> Result<Vec<(String, Kind)>> {
    let [numbers, texts] = model.columns();
    let mut roles = model.roles().clone();
    let (mut columns, _) = training(&[numbers, texts].concat(), &[], &mut roles, texts, numbers);
    by.iter().try_for_each(|by| add_grouping(&mut columns, names, &mut roles, by))?;
    Ok(columns)
}

/// Adds what an average reads besides. The library words the lack of any.
pub fn add_design(columns: &mut Vec<(String, Kind)>, names: &[String], model: &Model) {
    let roles = model.roles();
    add(
        columns,
        names,
        measures(roles).map(|name| (name, Kind::Number)).chain(levels(roles).map(|name| (name, Kind::Id))),
    );
}

fn add<'a>(
    columns: &mut Vec<(String, Kind)>,
    names: &[String],
    more: impl Iterator<Item = (&'a String, Kind)>,
) {
    for (name, kind) in more.filter(|(name, _)| find_name(names, name).is_ok()) {
        if columns.iter().all(|(known, _)| known != name) {
            columns.push((name.clone(), kind));
        }
    }
}

/// The columns of a table of questions: the id first, and whichever actions it sets.
pub fn queries(names: &[String], model: &Model, id: &str) -> Vec<(String, Kind)> {
    let (mut set, unset): (Vec<_>, Vec<_>) =
        model.action_columns().into_iter().partition(|action| find_name(names, &action.name).is_ok());
    if set.is_empty() {
        // Asking for them gets the message that suggests the nearest name.
        set = unset;
    }
    [(id.to_owned(), Kind::Id)].into_iter().chain(set.into_iter().map(with_kind)).collect()
}

fn with_kind(column: ColumnInfo) -> (String, Kind) {
    (column.name, column.categories.map_or(Kind::Number, |known| Kind::Category(Levels::new(known))))
}
