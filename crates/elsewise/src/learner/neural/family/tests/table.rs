//! The table of supported combinations: it holds every choice, and refuses the rest by name.

use super::{Data, settings};
use crate::learner::neural::family::catalogue::{FAMILY, Row};
use crate::settings::{Abduction, ActionBasis, Decoder, EventLaw, EventScale, Inputs, Mechanism, Settings};

/// Every combination of the choices on all axes, and whether the table lists it.
pub(super) fn combinations() -> Vec<(Settings, bool)> {
    fn times<T: Copy>(
        all: Vec<Settings>,
        choices: &[T],
        field: fn(&mut Settings) -> &mut Option<T>,
    ) -> Vec<Settings> {
        let with = |settings: &Settings, choice: T| {
            let mut settings = settings.clone();
            *field(&mut settings) = Some(choice);
            settings
        };
        all.iter().flat_map(|settings| choices.iter().map(move |&choice| with(settings, choice))).collect()
    }
    let of_row = |row: &'static Row| {
        let all = vec![Settings { model: Some(row.mechanism), ..Settings::default() }];
        let all = times(all, Abduction::ALL, |settings| &mut settings.abduction);
        let all = times(all, EventLaw::ALL, |settings| &mut settings.event);
        let all = times(all, EventScale::ALL, |settings| &mut settings.event_scale);
        let all = times(all, ActionBasis::ALL, |settings| &mut settings.query);
        let all = times(all, Inputs::ALL, |settings| &mut settings.inputs);
        let all = times(all, Decoder::ALL, |settings| &mut settings.decoder);
        all.into_iter().map(|settings| {
            let is_listed = unlisted(row, &settings).is_empty();
            (settings, is_listed)
        })
    };
    FAMILY.iter().flat_map(of_row).collect()
}

/// What a refusal may name.
fn unlisted(row: &Row, settings: &Settings) -> Vec<String> {
    let (abduction, event, scale) =
        (settings.abduction.unwrap(), settings.event.unwrap(), settings.event_scale.unwrap());
    let checks = [
        (row.abductions.contains(&abduction), format!("abduction law '{abduction}'")),
        (row.events.contains(&event), format!("event law '{event}'")),
        (row.event_scales.contains(&scale), format!("event scale '{scale}'")),
        (row.mechanism == Mechanism::Unit || settings.decoder == Some(Decoder::Exact), "decoder".into()),
    ];
    checks.into_iter().filter(|(is_listed, _)| !is_listed).map(|(_, name)| name).collect()
}

#[test]
fn every_choice_appears_in_the_table() {
    let named = Mechanism::ALL.iter().filter(|&&mechanism| mechanism != Mechanism::Auto);
    assert!(named.clone().all(|&mechanism| FAMILY.iter().any(|row| row.mechanism == mechanism)));
    assert_eq!(named.count(), FAMILY.len());
    assert!(Abduction::ALL.iter().all(|law| FAMILY.iter().any(|row| row.abductions.contains(law))));
    assert!(EventLaw::ALL.iter().all(|law| FAMILY.iter().any(|row| row.events.contains(law))));
    assert!(EventScale::ALL.iter().all(|scale| FAMILY.iter().any(|row| row.event_scales.contains(scale))));
}

#[test]
fn what_the_table_lists_is_accepted_and_the_rest_is_refused_by_name() {
    let data = Data::new(&["number"], &["arm"], &["setting"]);
    for (settings, is_listed) in combinations() {
        let outcome = data.spec(&settings);
        assert_eq!(outcome.is_ok(), is_listed, "{settings:?}");
        if let Err(crate::error::Error::Input(message)) = outcome {
            let row = crate::learner::neural::family::catalogue::row(settings.model.unwrap());
            assert!(message.contains(&format!("'{}'", row.mechanism)), "{message}");
            assert!(unlisted(row, &settings).iter().any(|name| message.contains(name)), "{message}");
        }
    }
}

#[test]
fn a_query_that_the_columns_cannot_serve_is_refused_by_name() {
    let data = Data::new(&["number"], &["dose"], &[]);
    for (query, cause) in [("transport", "context"), ("heads", "'dose' has too many values")] {
        let refusal = data.spec(&settings(&format!(r#""query": "{query}""#))).unwrap_err().to_string();
        assert!(refusal.contains(cause), "{refusal}");
    }
}
