//! Typed notes.

use elsewise::internal::Purpose;
use elsewise::{Mechanism, Model, NoteKind, Notes, Setting, Severity};

use crate::tools::*;
use crate::worlds::{LINEAR, linear};

fn settings_of(notes: &Notes, kind: NoteKind) -> Vec<Option<Setting>> {
    let of_kind = notes.iter().filter(|note| note.kind == kind);
    of_kind.inspect(|note| assert_eq!(note.severity, Severity::Warning)).map(|note| note.setting).collect()
}

#[test]
fn a_setting_of_a_fit_that_changes_nothing_is_accepted_with_a_warning() {
    let fitted = |model: Mechanism, latent_dim: Option<usize>| {
        let settings = settings(|s| (s.model, s.latent_dim, s.epochs) = (Some(model), latent_dim, Some(1)));
        fit(&linear(60, 1), &["a"], &settings)
    };
    let unused = |model: &Model| settings_of(&model.training().typed_notes, NoteKind::NoEffect);
    let (plain, told) = (fitted(Mechanism::Direct, None), fitted(Mechanism::Direct, Some(3)));
    assert_eq!((unused(&plain), unused(&told)), (vec![], vec![Some(Setting::LatentDim)]));
    let medians = |model: &Model| answered(&predict(model, &linear(5, 2)), &set("a=0.5"), "median");
    assert_eq!(medians(&plain), medians(&told));
    assert_eq!(unused(&fitted(Mechanism::Bilinear, Some(3))), []);
}

#[test]
fn a_coupling_is_called_unused_exactly_where_it_moves_no_answer() {
    let (table, declared) = (linear(5, 2), coupling(|c| c.shared = Some(0.7)));
    for with_records in [false, true] {
        let medians = |coupling| {
            let believe = if with_records { Model::abduct } else { Model::predict };
            answered(&believe(&LINEAR, &table, coupling, &runtime()).unwrap(), &set("a=0.5"), "median")
        };
        let is_called_unused =
            LINEAR.unused_settings(&declared.given(), Purpose::Answers, with_records).iter().count() == 1;
        assert_eq!(is_called_unused, medians(&declared) == medians(&Default::default()));
    }
}

#[test]
fn a_curve_warns_outside_the_support() {
    let units = abduct(&LINEAR, &linear(200, 2), &Default::default());
    let warnings =
        |grid| settings_of(units.dose_response(&set(grid)).unwrap().notes(), NoteKind::Support).len();
    assert_eq!((warnings("a=0.3,0.6"), warnings("a=0.3,4")), (0, 1));
}
