//! Matching the roles to a table's columns.

use crate::error::{Result, refuse};
use crate::settings::{Propensity, Roles};
use crate::table::{Table, find_name};

const MOST_ACTIONS: usize = 256;

/// The same roles in the table's own spelling, with the evidence spelled out.
pub(crate) fn resolve_roles(roles: &Roles, table: &Table) -> Result<Roles> {
    let names = table.names();
    if names.is_empty() || table.rows() == 0 {
        refuse!("the table has no rows: give one row for each unit, under a header");
    }
    if roles.outcome.is_empty() {
        refuse!("name the outcome column");
    }
    let mut role_of: Vec<Option<&str>> = vec![None; names.len()];
    let mut claim = |wanted: &[String], role: &'static str| -> Result<Vec<String>> {
        let claim_one = |name: &String| {
            let position = find_name(names, name)?;
            match role_of[position].replace(role) {
                None => Ok(names[position].clone()),
                Some(earlier) if earlier == role => refuse!("column '{name}' is named twice as {role}"),
                Some(earlier) => {
                    refuse!("column '{name}' is named as both {earlier} and {role}: give it one role")
                }
            }
        };
        wanted.iter().map(claim_one).collect()
    };
    let mut resolved = Roles {
        outcome: claim(std::slice::from_ref(&roles.outcome), "outcome")?.remove(0),
        actions: claim(&roles.actions, "action")?,
        context: claim(&roles.context, "context")?,
        id: claim(roles.id.as_slice(), "id")?.pop(),
        weight: claim(roles.weight.as_slice(), "weight")?.pop(),
        observed: claim(roles.observed.as_slice(), "observed")?.pop(),
        count: claim(roles.count.as_slice(), "count")?.pop(),
        entry: claim(roles.entry.as_slice(), "entry")?.pop(),
        cause: roles.cause.clone(),
        split: roles.split.clone(),
        time: claim(roles.time.as_slice(), "time")?.pop(),
        instruments: claim(&roles.instruments, "instrument")?,
        running: claim(roles.running.as_slice(), "running variable")?.pop(),
        cutoff: roles.cutoff.clone(),
        ignore: claim(&roles.ignore, "ignored")?,
        evidence: roles.evidence.as_ref().map(|evidence| claim(evidence, "evidence")).transpose()?,
        randomised: roles.randomised || roles.split.is_some(),
        // A column that was not read needs no trust.
        trust: roles
            .trust
            .iter()
            .filter_map(|name| Some(names[find_name(names, name).ok()?].clone()))
            .collect(),
        ..Roles::default()
    };
    // A column of the design may also be the id, or evidence that the user named.
    let mut of_design = |name: &String, role: &'static str| {
        let position = find_name(names, name)?;
        match *role_of[position].get_or_insert(role) {
            earlier @ ("outcome" | "action" | "context" | "weight" | "count" | "observed" | "ignored") => {
                refuse!("column '{name}' is named as both {earlier} and {role}: give it one role")
            }
            _ => Ok(names[position].clone()),
        }
    };
    resolved.cluster = roles.cluster.as_ref().map(|name| of_design(name, "cluster")).transpose()?;
    let second_cluster = roles.second_cluster.as_ref().map(|name| of_design(name, "cluster")).transpose()?;
    resolved.second_cluster = second_cluster.filter(|name| resolved.cluster.as_ref() != Some(name));
    resolved.within = roles.within.iter().map(|name| of_design(name, "within")).collect::<Result<_>>()?;
    resolved.within.dedup();
    resolved.propensity = match &roles.propensity {
        Some(Propensity::Column(name)) => Some(Propensity::Column(of_design(name, "propensity")?)),
        Some(Propensity::Chance(chance)) if !(*chance > 0.0 && *chance < 1.0) => {
            refuse!("`propensity` must be a column, or a chance between 0 and 1, not {chance}")
        }
        other => other.clone(),
    };
    if resolved.actions.is_empty() && (resolved.has_known_propensities() || !resolved.within.is_empty()) {
        refuse!(
            "`within`, `randomised` and `propensity` say how an action was given: name one with `action`"
        );
    }
    if roles.split.is_some() && roles.propensity.is_some() {
        refuse!("`split` gives each arm's chance, and so does `propensity`: give only one");
    }
    // Strata may have driven the action, so they stay among the evidence.
    if let Some(name) = &roles.strata {
        let position = find_name(names, name)?;
        if let Some(earlier @ ("outcome" | "action" | "weight" | "count" | "observed")) = role_of[position] {
            refuse!("column '{name}' is named as both {earlier} and strata: give it one role");
        }
        resolved.strata = Some(names[position].clone());
    }
    let unclaimed =
        || names.iter().zip(&role_of).filter(|(_, role)| role.is_none()).map(|(name, _)| name.clone());
    resolved.evidence.get_or_insert_with(|| unclaimed().collect());
    if resolved.actions.len() + resolved.context.len() > MOST_ACTIONS {
        refuse!("at most {MOST_ACTIONS} columns can be actions or context");
    }
    if resolved.actions.is_empty() && !resolved.context.is_empty() {
        refuse!("a context column needs an action column beside it");
    }
    Ok(resolved)
}

/// The evidence in an order of its own, so that the order of a table's columns changes no result.
pub(crate) fn evidence_by_name(roles: &Roles) -> Vec<&String> {
    let mut names = Vec::from_iter(roles.evidence.iter().flatten());
    alphanumeric_sort::sort_str_slice(&mut names);
    names
}
