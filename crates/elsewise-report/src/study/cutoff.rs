//! A cutoff's pictures: the outcome and the action along the running variable, and the effect by the bandwidth.

use elsewise::{Bin, CutoffDetails};
use maud::{Markup, html};

use super::instrument::tile;
use super::{StudyReport, Tile};
use crate::chart::{Axis, Plot, Tone};
use crate::number::Digits;
use crate::page::{part, section};

const BINS: (Tone, &str) = (Tone::Muted, "the mean of some rows");

pub(super) fn tiles(details: &CutoffDetails) -> Vec<Tile> {
    let kind = if details.fuzzy { "fuzzy" } else { "sharp" };
    let cutoff = ("Cutoff", details.cutoff.to_string(), format!("of {}, and {kind}", details.running));
    let jump = tile("First stage", &details.first_stage, "the jump in the action").filter(|_| details.fuzzy);
    [cutoff].into_iter().chain(jump).collect()
}

/// The bins' heights as dots, on axes that hold `more` too.
fn dots(details: &CutoffDetails, height: fn(&Bin) -> f64, more: impl Iterator<Item = f64>) -> Plot {
    let bins = &details.bins;
    let along = Axis::covering(bins.iter().map(|bin| bin.at).chain([details.cutoff]));
    let mut plot = Plot::new(along, Axis::covering(bins.iter().map(height).chain(more)));
    plot.upright(details.cutoff);
    bins.iter().for_each(|bin| plot.dot(Tone::Muted, (bin.at, height(bin)), 0.0));
    plot.keyed(&[BINS])
}

impl StudyReport {
    pub(super) fn jump(&self, details: &CutoffDetails) -> Markup {
        let curves = || details.bins.iter().filter_map(|bin| bin.curve);
        let mut plot = dots(details, |bin| bin.outcome, curves());
        for side in details.bins.chunk_by(|a, b| (a.at < details.cutoff) == (b.at < details.cutoff)) {
            plot.line(Tone::Average, side.iter().filter_map(|bin| Some((bin.at, bin.curve?))));
        }
        let entries = [BINS, (Tone::Average, "the smooth curve on each side")];
        html! {
            (plot.keyed(&entries).render(260, [&format!("Mean {}", self.study.outcome), &details.running]))
            p.caption { "The upright line marks the cutoff." }
        }
    }

    fn bandwidths(&self, details: &CutoffDetails) -> Markup {
        let digits = Digits::of(details.bandwidth, 3);
        html! {
            p {
                "Each figure is from a straight line on each side, through the rows within that distance. Wide ones are precise but "
                "biased where the curve bends, and these intervals do not allow for that. The headline's does, and it has the noise of "
                "a bandwidth of " (digits.show(details.bandwidth)) "."
            }
            (self.effect_strips("Bandwidth", details.bandwidths.iter().map(|one| (digits.show(one.bandwidth), one.effect))))
        }
    }

    pub(super) fn cutoff(&self, details: &CutoffDetails) -> Markup {
        let body = html! {
            @if !details.bins.is_empty() {
                (self.jump(details))
                @if details.fuzzy {
                    (part("first-stage", "Who took the action?", &dots(details, |bin| bin.action, [].into_iter()).render(180, ["Mean action", &details.running])))
                }
            }
            @if details.bandwidths.iter().any(|one| one.effect.estimate.is_some()) {
                (part("bandwidths", "Does the bandwidth matter?", &self.bandwidths(details)))
            }
        };
        section("cutoff", "What happens at the cutoff?", &body)
    }
}
