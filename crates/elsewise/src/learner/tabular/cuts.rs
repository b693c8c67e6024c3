//! Where an input is cut into bins.

/// The cuts of a longer column are found on about so many of its rows.
const MOST_SORTED: usize = 8192;

/// Between about equal shares of the rows. Each lies half-way between two values, so that a model keeps no row's own.
pub(super) fn cuts(values: &[f32], bins: usize) -> Vec<f32> {
    let sorted = sorted_sample(values);
    let mut cuts = Vec::new();
    let mut last = 0;
    for (above, pair) in (1..).zip(sorted.windows(2)).filter(|(_, pair)| pair[0] < pair[1]) {
        // The end of a heap is cut too, or a rare value would have no bin.
        let is_due = above * bins / sorted.len() > last * bins / sorted.len();
        let starts_a_heap = sorted.get(above + sorted.len() / bins) == Some(&pair[1]);
        if is_due || starts_a_heap {
            cuts.push(pair[0].midpoint(pair[1]).min(pair[1].next_down()));
            last = above;
        }
    }
    cuts
}

/// It holds both extremes, so that an input that varies has a cut.
fn sorted_sample(values: &[f32]) -> Vec<f32> {
    let stride = values.len().div_ceil(MOST_SORTED).max(1);
    let mut sample = Vec::from_iter(values.iter().copied().step_by(stride));
    if stride > 1 {
        sample.push(values.iter().copied().fold(f32::MAX, f32::min));
        sample.push(values.iter().copied().fold(f32::MIN, f32::max));
    }
    sample.sort_unstable_by(f32::total_cmp);
    sample
}

/// Each value's bin, which is the number of cuts below it.
pub(super) fn bins<'a>(values: &'a [f32], cuts: &'a [f32]) -> impl Iterator<Item = u16> + 'a {
    values.iter().map(|&value| cuts.partition_point(|&cut| cut < value) as u16)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rare_value_has_a_bin_at_either_end_however_long_the_column() {
        for (rare, rows) in [(-1.0, 5000), (1.0, 5000), (-1.0, 90_000), (1.0, 90_000)] {
            let values = Vec::from_iter((0..rows).map(|row| if (1..4).contains(&row) { rare } else { 0.0 }));
            assert_eq!(cuts(&values, 32), [0.5 * rare]);
        }
    }
}
