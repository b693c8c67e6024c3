//! The page of a comparison.

use elsewise_report::comparison_html;

use super::*;

#[test]
fn the_page_has_every_models_figures_and_every_finding() {
    let (mut roles, models) = (Roles::new("y", &["a"]), ["evidence-only", "additive"].map(String::from));
    let mut comparison = elsewise::compare(&treated(), &roles, &cauchy(), &models, &runtime()).unwrap();
    roles.outcome = "<script>".into();
    comparison.notes.push("<img> was left out".into());
    let html = comparison_html(&comparison, &roles);

    assert_is_sound(&html);
    assert_shows(&html, "2 models of <script> · 400 rows additive predicts held-out rows best.");
    assert_shows(&html, "<img> was left out");
    for one in &comparison.models {
        assert_shows(&html, &format!("{} {:.4} {:.4}", one.model, one.scores.nll, one.scores.crps));
        assert_shows(&html, &format!("{} {:.1}%", one.model, 100.0 * one.scores.coverage));
    }
    let gap = comparison.models[1].nll_behind;
    assert_shows(&html, &format!("evidence-only {:.3} {:.3} to {:.3}", gap.value, gap.low, gap.high));
    assert_shows(&html, "Does the action help to predict the outcome? Yes");
}
