//! Placing a match by something else on the screen: near it, right of it, or below it.
//!
//! Text, pictures and elements all go through [`Anchor::select`], so that the words mean the same for each.

use serde::{Deserialize, Serialize};

use crate::Rect;

/// How far `near` looks off the anchor's own row, unless the caller says.
const NEAR_PIXELS: u32 = 200;
/// A candidate is about as near as the nearest if it is within this factor of that one's distance, plus these pixels.
const TIE_FACTOR: f64 = 1.25;
const TIE_PIXELS: f64 = 4.0;

/// How a match stands to its anchor.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Relation {
    /// In its row, to its right.
    RightOf,
    /// Under it.
    Below,
    /// The nearest, but never in another row of its list.
    Near,
}

impl std::fmt::Display for Relation {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(match self {
            Self::RightOf => "right of",
            Self::Below => "below",
            Self::Near => "near",
        })
    }
}

/// An anchor that has been found.
#[derive(Clone, Copy, Debug)]
pub struct Anchor<'a> {
    /// How matches have to stand to it.
    pub relation: Relation,
    /// Where it is.
    pub bounds: Rect<i32>,
    /// The most pixels between it and a match.
    pub max_distance: Option<u32>,
    /// The boxes of the texts around it, which show where the other rows of its list are.
    pub labels: &'a [Rect<i32>],
}

impl Anchor<'_> {
    /// Keeps the candidates that stand as asked, nearest first.
    pub fn select<T>(&self, candidates: &mut Vec<T>, bounds_of: impl Fn(&T) -> Rect<i32>) {
        let distance = |candidate: &T| bounds_of(candidate).distance_to(self.bounds);
        candidates.retain(|candidate| self.allows(bounds_of(candidate)));
        candidates.sort_by(|a, b| distance(a).total_cmp(&distance(b)));
        if self.relation != Relation::Near {
            return;
        }

        // The nearest in the row stays, and so does a nearer one off it. So does whatever is about as near as either.
        // If several stay, the caller reports that the match is ambiguous.
        let is_in_row = |candidate: &T| bounds_of(candidate).is_level_with(self.bounds);
        let about_as_near = |nearest: Option<&T>| match nearest {
            Some(nearest) => TIE_FACTOR * distance(nearest) + TIE_PIXELS,
            None => 0.0,
        };
        let limit_in_row = about_as_near(candidates.iter().find(|candidate| is_in_row(candidate)));
        let limit_off_row = about_as_near(candidates.first());
        candidates.retain(|candidate| {
            let limit = if is_in_row(candidate) { limit_in_row } else { limit_off_row };
            distance(candidate) <= limit
        });
    }

    /// Whether a candidate is no further away than the caller allows.
    pub fn reaches(&self, candidate: Rect<i32>) -> bool {
        self.max_distance.is_none_or(|most| candidate.distance_to(self.bounds) <= f64::from(most))
    }

    fn allows(&self, candidate: Rect<i32>) -> bool {
        let anchor = self.bounds;
        // A label's box can be wider than its text, and then reach over the middle of its neighbour.
        let is_the_anchor_itself = candidate.contains(anchor.center()) || candidate.clipped_to(anchor) == candidate;
        if is_the_anchor_itself || !self.reaches(candidate) {
            return false;
        }
        match self.relation {
            Relation::RightOf => candidate.is_level_with(anchor) && candidate.x >= anchor.center().x,
            Relation::Below => shares_columns(candidate, anchor) && candidate.center().y >= anchor.bottom(),
            Relation::Near if candidate.is_level_with(anchor) => true,
            Relation::Near => {
                let most = f64::from(self.max_distance.unwrap_or(NEAR_PIXELS));
                candidate.distance_to(anchor) <= most && !self.is_in_another_row(candidate)
            }
        }
    }

    /// Whether a candidate has a label of its own in the anchor's column. If the anchor's row lacks its button, the
    /// next row's must not take its place.
    fn is_in_another_row(&self, candidate: Rect<i32>) -> bool {
        let around_anchor = self.labels.iter().copied().filter(|label| label.contains(self.bounds.center()));
        let anchor_label = around_anchor.min_by_key(|label| label.width).unwrap_or(self.bounds);
        let slack = anchor_label.height / 2;
        let is_its_label = |label: Rect<i32>| {
            // The candidate's own text is no label, unless other words come before it in that line.
            let begins_before = label.x.saturating_add_unsigned(label.height) < candidate.x;
            let is_other_text = !label.contains(candidate.center()) || begins_before;
            let is_aligned =
                label.x.abs_diff(anchor_label.x) <= slack || label.right().abs_diff(anchor_label.right()) <= slack;
            let is_in_column =
                is_aligned || (shares_columns(label, anchor_label) && !shares_columns(candidate, anchor_label));
            label.is_level_with(candidate) && is_other_text && is_in_column
        };
        self.labels.iter().copied().any(is_its_label)
    }
}

fn shares_columns(a: Rect<i32>, b: Rect<i32>) -> bool {
    let (gap_across, _) = a.gaps_to(b);
    gap_across == 0
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The corners of the candidates that stay. Every box is 60 by 16 pixels, and the anchor is at (10, 100).
    fn kept(relation: Relation, candidates: &[(i32, i32)], labels: &[(i32, i32)]) -> Vec<(i32, i32)> {
        let at = |(x, y): &(i32, i32)| Rect { x: *x, y: *y, width: 60, height: 16 };
        let labels = labels.iter().map(at).collect::<Vec<_>>();
        let mut candidates = candidates.to_vec();
        Anchor { relation, bounds: at(&(10, 100)), max_distance: None, labels: &labels }.select(&mut candidates, at);
        candidates
    }

    #[test]
    fn right_of_and_below_keep_to_the_row_and_the_column() {
        let around = [(400, 100), (100, 102), (100, 120), (20, 300), (20, 120), (20, 60), (10, 100)];
        assert_eq!(kept(Relation::RightOf, &around, &[]), [(100, 102), (400, 100)]);
        assert_eq!(kept(Relation::Below, &around, &[]), [(20, 120), (20, 300)]);
    }

    #[test]
    fn near_leaves_a_doubt_to_the_caller() {
        assert_eq!(kept(Relation::Near, &[(620, 100), (10, 136)], &[]), [(10, 136), (620, 100)]);
        assert_eq!(kept(Relation::Near, &[(620, 100), (90, 100), (10, 300)], &[]), [(90, 100)]);
        assert_eq!(kept(Relation::Near, &[(10, 400)], &[]), []);
    }

    #[test]
    fn near_never_borrows_from_the_next_row() {
        assert_eq!(kept(Relation::Near, &[(100, 120)], &[(10, 100)]), [(100, 120)]);
        assert_eq!(kept(Relation::Near, &[(100, 120)], &[(10, 100), (10, 120)]), []);
    }
}
