//! The split that an experiment intended.

use crate::error::{Result, refuse};

const FORM: &str = "write `split=equal`, or each arm with its share, as in `split=A=50,B=25,C=25`";

#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Split {
    Equal,
    /// Each arm as it was typed. The shares add up to one.
    Shares(Vec<(String, f64)>),
}

impl Split {
    pub(crate) fn parse(text: &str) -> Result<Self> {
        if text.trim().eq_ignore_ascii_case("equal") {
            return Ok(Self::Equal);
        }
        let mut shares = Vec::new();
        let mut start = 0;
        // An arm's name may hold a comma, so an entry ends at the first one that follows a share.
        for end in text.match_indices(',').map(|(at, _)| at).chain([text.len()]) {
            if let Some(entry) = entry(&text[start..end]) {
                shares.push(entry);
                start = end + 1;
            }
        }
        if start <= text.len() || shares.len() < 2 {
            refuse!("'{text}' is no split of two arms or more: {FORM}");
        }
        if let Some((arm, share)) = shares.iter().find(|(_, share)| !(*share > 0.0 && share.is_finite())) {
            refuse!("the `split` gives '{arm}' a share of {share}, and each must be above zero");
        }
        let total: f64 = shares.iter().map(|(_, share)| share).sum();
        Ok(Self::Shares(shares.into_iter().map(|(arm, share)| (arm, share / total)).collect()))
    }
}

fn entry(text: &str) -> Option<(String, f64)> {
    let (arm, share) = text.rsplit_once('=')?;
    let share = share.trim().trim_end_matches('%').parse().ok()?;
    Some((arm.trim().trim_matches('"').to_owned(), share))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shares_are_relative_and_names_may_hold_signs() {
        let expected = vec![("new, bold".into(), 0.25), ("a=b".into(), 0.75)];
        assert_eq!(Split::parse("new, bold=10%, a=b=30").unwrap(), Split::Shares(expected));
        for wrong in ["", "A=50", "A=50,B", "50,50", "A=0,B=1", "A=nan,B=1"] {
            assert!(Split::parse(wrong).is_err(), "{wrong}");
        }
    }
}
