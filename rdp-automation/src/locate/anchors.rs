//! Placing a match by other text: near it, right of it, or below it.

use rdp_ocr::Line;

use super::Match;
use super::found::{Found, distance, gaps, rect};
use super::pattern::Pattern;
use super::resolve::{Misses, Sighting, ambiguous};
use crate::{Rect, Result};

/// How far `near` looks off the anchor's own row, unless the caller says.
const NEAR_PIXELS: u32 = 200;

#[derive(Clone, Copy, PartialEq)]
enum Relation {
    RightOf,
    Below,
    Near,
}

/// The texts that a query is placed by.
pub(super) struct Anchors {
    wanted: Vec<(Relation, String, Pattern)>,
    max_distance: Option<u32>,
}

/// Those texts where they stand on one screen.
pub(super) struct Placed<'a> {
    found: Vec<(Relation, Match)>,
    max_distance: Option<u32>,
    lines: &'a [Line],
}

/// An anchor that is not on the screen.
pub(super) struct Absent<'a>(&'a str, &'a Pattern);

impl Absent<'_> {
    pub fn misses(&self, lines: &[Line]) -> Misses {
        Misses::new(Some(self.0), self.1.nearest(lines))
    }
}

impl Anchors {
    pub fn new([right_of, below, near]: [&Option<String>; 3], max_distance: Option<u32>) -> Result<Self> {
        let given = [(Relation::RightOf, right_of), (Relation::Below, below), (Relation::Near, near)];
        let given = given.into_iter().filter_map(|(relation, text)| Some((relation, text.clone()?)));
        let wanted = given.map(|(relation, text)| Pattern::anchor(&text).map(|pattern| (relation, text, pattern)));
        Ok(Self { wanted: wanted.collect::<Result<_>>()?, max_distance })
    }

    pub fn patterns(&self) -> impl Iterator<Item = &Pattern> {
        self.wanted.iter().map(|(.., pattern)| pattern)
    }

    /// Such as ` right of "Total"`.
    pub fn describe(&self) -> String {
        let words = |relation| match relation {
            Relation::RightOf => "right of",
            Relation::Below => "below",
            Relation::Near => "near",
        };
        self.wanted.iter().map(|(relation, text, _)| format!(" {} {text:?}", words(*relation))).collect()
    }

    /// Each has to be in the region once, or once as a whole line or a label before a colon.
    /// The inner error is the first that is not there.
    pub fn place<'a>(&self, lines: &'a [Line], region: Rect) -> Result<Result<Placed<'a>, Absent<'_>>> {
        let mut found = Vec::new();
        for (relation, text, pattern) in &self.wanted {
            let mut all = lines.iter().flat_map(|line| pattern.matches(line)).collect::<Vec<_>>();
            all.retain(|found| region.contains(found.center()));
            let is_label = |found: &&Match| {
                found
                    .line
                    .strip_prefix(&found.text)
                    .is_some_and(|rest| rest.is_empty() || rest.trim_start().starts_with(':'))
            };
            let whole = all.iter().filter(is_label);
            match (all.as_slice(), whole.collect::<Vec<_>>().as_slice()) {
                ([], _) => return Ok(Err(Absent(text, pattern))),
                ([only], _) | (_, &[only]) => found.push((*relation, only.clone())),
                _ => {
                    return Err(ambiguous(&format!("the anchor {text:?}"), &all)
                        .with_hint("Quote more of it, or give a region")
                        .with_detail("anchor", text));
                }
            }
        }
        Ok(Ok(Placed { found, max_distance: self.max_distance, lines }))
    }
}

impl Placed<'_> {
    /// The candidates that stand as asked, with the lines that they and the anchors are in.
    pub fn sighting<T: Found>(&self, candidates: Vec<T>) -> Sighting<T> {
        let matches = self.select(candidates);
        let places = matches.iter().map(T::place).chain(self.found.iter().map(|(_, anchor)| anchor.bounds()));
        Sighting {
            grounds: places.map(|place| self.line_of(place).union(place)).collect(),
            matches,
            is_unplaced: false,
        }
    }

    fn line_of(&self, place: Rect) -> Rect {
        self.lines.iter().map(|line| rect(line.area)).find(|line| line.contains(place.center())).unwrap_or(place)
    }

    /// What stands after a `right_of` anchor in its own line, as in `Total: 12`.
    pub fn rest_of(&self, line: &Line) -> Option<Line> {
        let is_in_line = |(relation, anchor): &&(Relation, Match)| {
            *relation == Relation::RightOf && rect(line.area).contains(anchor.center())
        };
        let (_, anchor) = self.found.iter().find(is_in_line)?;
        line.part(
            line.glyphs
                .iter()
                .position(|glyph| glyph.left >= anchor.bounds().right() && !" :".contains(glyph.character))?
                ..line.glyphs.len(),
        )
    }

    /// The candidates that stand as asked, nearest first.
    fn select<T: Found>(&self, mut candidates: Vec<T>) -> Vec<T> {
        for (relation, anchor) in &self.found {
            let anchor = anchor.bounds();
            let away = |candidate: &T| distance(candidate.place(), anchor);
            candidates.retain(|candidate| {
                !anchor.contains(candidate.place().center())
                    && self.max_distance.is_none_or(|most| away(candidate) <= f64::from(most))
            });
            candidates.sort_by(|a, b| away(a).total_cmp(&away(b)));
            match relation {
                Relation::RightOf => candidates
                    .retain(|candidate| is_level(candidate.place(), anchor) && candidate.place().x >= anchor.right()),
                Relation::Below => candidates.retain(|candidate| {
                    gaps(candidate.place(), anchor).0 == 0 && candidate.place().center().y >= anchor.bottom() as i32
                }),
                Relation::Near => self.keep_nearest(&mut candidates, anchor),
            }
        }
        candidates
    }

    /// The nearest in the anchor's row, and the nearest off it unless that is clearly further. Whatever is about as near
    /// as one of those stays too, so that the caller hears of the doubt.
    fn keep_nearest<T: Found>(&self, candidates: &mut Vec<T>, anchor: Rect) {
        let (away, most) =
            (|candidate: &T| distance(candidate.place(), anchor), f64::from(self.max_distance.unwrap_or(NEAR_PIXELS)));
        let is_in_row = |candidate: &T| is_level(candidate.place(), anchor);
        candidates.retain(|candidate| {
            is_in_row(candidate) || away(candidate) <= most && !self.has_own_label(candidate.place(), anchor)
        });
        let about = |nearest: Option<&T>| nearest.map_or(0.0, |nearest| 1.25 * away(nearest) + 4.0);
        let (in_row, overall) =
            (about(candidates.iter().find(|candidate| is_in_row(candidate))), about(candidates.first()));
        candidates.retain(|candidate| away(candidate) <= if is_in_row(candidate) { in_row } else { overall });
    }

    /// Whether a candidate belongs to another row of the anchor's list. If the anchor's row lacks its button, the next
    /// row's must not take its place.
    fn has_own_label(&self, candidate: Rect, anchor: Rect) -> bool {
        let own = self.line_of(anchor);
        let is_under = |other: Rect| gaps(other, own).0 == 0;
        let is_aligned = |other: Rect| {
            other.x.abs_diff(own.x) <= own.height / 2 || other.right().abs_diff(own.right()) <= own.height / 2
        };
        let is_other_text = |other: Rect| !other.contains(candidate.center()) || other.x + other.height < candidate.x;
        let is_label =
            |other: Rect| is_other_text(other) && (is_aligned(other) || is_under(other) && !is_under(candidate));
        self.lines.iter().map(|line| rect(line.area)).any(|other| is_level(other, candidate) && is_label(other))
    }
}

/// Whether the middle of either lies within the rows of the other.
fn is_level(a: Rect, b: Rect) -> bool {
    let holds = |outer: Rect, inner: Rect| (outer.y..outer.bottom()).contains(&(inner.center().y as u32));
    holds(a, b) || holds(b, a)
}

#[cfg(test)]
mod tests {
    use super::super::Query;
    use super::*;
    use crate::ErrorCode;

    #[rustfmt::skip]
    const SCREEN: [(&str, u32, u32); 26] = [
        ("Order 1", 10, 0), ("Open", 200, 0), ("Cancel", 400, 0),
        ("Order 2", 10, 20), ("Open", 200, 20),
        ("Order 12", 10, 40), ("Paid", 200, 40), ("Cancel", 400, 40),
        ("Subtotal: 5", 10, 100), ("Total: 7,50", 10, 120),
        ("Delete it?", 600, 200), ("Cancel", 640, 240),
        ("Up", 600, 400), ("Count", 640, 400), ("Up", 704, 400), ("Order", 700, 500),
        ("Job 2 Done", 10, 300), ("Job 3 Stop", 10, 320), ("Job 4-B", 30, 340), ("Stop", 120, 340),
        ("Quit now?", 600, 560), ("Leave", 10, 560), ("Leave", 620, 580),
        ("Net", 300, 440), ("Net:12", 300, 460), ("Tax:3", 300, 480),
    ];

    fn places(text: &str, [right_of, below, near]: [Option<&str>; 3]) -> Result<Vec<(u32, u32)>> {
        let lines =
            SCREEN.map(|(text, x, y)| Line::from_text(text, rdp_ocr::Area::new(x, y, 8 * text.len() as u32, 12)));
        let anchors = Anchors::new([right_of, below, near].map(|text| text.map(str::to_owned)).each_ref(), None)?;
        let Ok(placed) = anchors.place(&lines, Rect::new(0, 0, 800, 600))? else { return Ok(Vec::new()) };
        let pattern = Pattern::new(&Query::default().text(text).glob(text.contains('*')))?;
        let all = lines.iter().flat_map(|line| pattern.matches(&placed.rest_of(line).unwrap_or(line.clone())));
        Ok(placed.select(all.collect()).iter().map(|found| (found.x, found.y)).collect())
    }

    #[test]
    fn right_of_and_below_keep_to_the_row_and_the_column() {
        assert_eq!(places("*", [Some("Order 1"), None, None]).unwrap(), [(200, 0), (400, 0)]);
        assert_eq!(places("*", [Some("Total"), None, None]).unwrap(), [(66, 120)]);
        assert_eq!(places("*", [Some("Order 2"), Some("Paid"), None]).unwrap(), []);
        assert_eq!(places("Order*", [None, Some("Order 1"), None]).unwrap(), [(10, 20), (10, 40)]);
        assert_eq!(places("*", [Some("Tax"), None, None]).unwrap(), [(332, 480)]);
        assert_eq!(places("*", [Some("Net"), None, None]).unwrap_err().code(), ErrorCode::AmbiguousTarget);
        assert_eq!(places("*", [Some("Order"), None, None]).unwrap(), []);
        assert_eq!(places("*", [Some("Open"), None, None]).unwrap_err().code(), ErrorCode::AmbiguousTarget);
    }

    #[test]
    fn near_never_borrows_from_the_next_row_nor_breaks_a_tie() {
        assert_eq!(places("Cancel", [None, None, Some("Order 12")]).unwrap(), [(400, 40)]);
        assert_eq!(places("Cancel", [None, None, Some("Order 2")]).unwrap(), []);
        assert_eq!(places("Open", [None, None, Some("Order 12")]).unwrap(), []);
        assert_eq!(places("Cancel", [None, None, Some("Delete it")]).unwrap(), [(640, 240)]);
        assert_eq!(places("Stop", [None, None, Some("Job 2")]).unwrap(), []);
        assert_eq!(places("Stop", [None, None, Some("Job 4")]).unwrap(), []);
        assert_eq!(places("Leave", [None, None, Some("Quit now")]).unwrap(), [(620, 580), (10, 560)]);
        assert_eq!(places("Up", [None, None, Some("Count")]).unwrap(), [(600, 400), (704, 400)]);
    }
}
