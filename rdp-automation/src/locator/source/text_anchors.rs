//! Finding the texts that a search of the pixels is placed by.

use rdp_agent_protocol::ui::Role;
use rdp_ocr::{Glyph, Line};
use rdp_types::anchor::{self, Relation};

use super::pixels::Page;
use super::{Matches, PlacedAnchor, Scope};
use crate::found::{Match, Target, listing, with_candidates};
use crate::locator::Anchor;
use crate::ocr::controls::Windows;
use crate::ocr::{Pattern, twins};
use crate::{Error, ErrorCode, Rect, Result};

pub(super) struct TextAnchors {
    patterns: Vec<(String, Pattern)>,
    /// `near` tells the rows of a list apart by their texts, whatever its anchor is.
    needs_lines: bool,
}

/// The anchors where they stand on one screen.
#[derive(Default)]
pub(super) struct Placing {
    found: Vec<(Relation, Rect)>,
    /// The first text that is not there.
    missing: Option<String>,
    /// Why the pixels do not tell whether that text is there.
    doubt: Option<Error>,
    max_distance: Option<u32>,
    lines: Vec<Rect>,
}

impl TextAnchors {
    pub fn new(anchors: &[(Relation, Anchor)]) -> Result<Self> {
        let mut patterns = Vec::new();
        for (_, anchor) in anchors {
            if let Anchor::Text(text) = anchor {
                patterns.push((text.clone(), Pattern::anchor(text)?));
            }
        }
        let needs_lines = !patterns.is_empty() || anchors.iter().any(|(relation, _)| *relation == Relation::Near);
        Ok(Self { patterns, needs_lines })
    }

    /// The characters that the reader has to know, or `None` if nothing has to be read.
    pub fn characters(&self) -> Option<String> {
        self.needs_lines.then(|| self.patterns.iter().flat_map(|(_, pattern)| pattern.characters()).collect())
    }

    pub fn place(&self, page: &Page<'_>, scope: &Scope) -> Result<Placing> {
        let lines = page.lines.iter().map(|line| line.area).collect();
        let mut placing = Placing { max_distance: scope.max_distance, lines, ..Placing::default() };
        for (relation, anchor) in &scope.anchors {
            let bounds = match anchor {
                PlacedAnchor::Found(target) => target.bounds.unwrap_or_default(),
                PlacedAnchor::Text(text) => {
                    let doubt = self.doubt(text, page);
                    let found = if doubt.is_some() { None } else { self.find(text, page)? };
                    let Some(found) = found else {
                        return Ok(Placing { missing: Some(text.clone()), doubt, ..Placing::default() });
                    };
                    found.bounds()
                }
            };
            placing.found.push((*relation, bounds));
        }
        Ok(placing)
    }

    /// The anchor that was not there, with what comes closest to it.
    pub fn missing(&self, placing: &Placing, page: &Page<'_>) -> Option<(String, Vec<Target>)> {
        let text = placing.missing.clone().filter(|_| placing.doubt.is_none())?;
        let nearest = self.pattern(&text)?.nearest(&page.lines).into_iter().map(Target::from).collect();
        Some((text, nearest))
    }

    fn pattern(&self, text: &str) -> Option<&Pattern> {
        self.patterns.iter().find(|(own, _)| own == text).map(|(_, pattern)| pattern)
    }

    /// The refusal for an anchor that may be a near twin of what the screen shows.
    fn doubt(&self, text: &str, page: &Page<'_>) -> Option<Error> {
        let pattern = self.pattern(text)?;
        let places = page.lines.iter().flat_map(|line| twins::doubtful(pattern, line));
        let places = places.filter(|found| page.region.contains(found.center())).map(Target::from).collect::<Vec<_>>();
        let refusal = || twins::refusal(&format!("the anchor {text:?}"), &places).with_detail("anchor", text);
        (!places.is_empty()).then(refusal)
    }

    /// An anchor has to be in the region once, or once as a whole line or as a label before a colon.
    fn find(&self, text: &str, page: &Page<'_>) -> Result<Option<Match>> {
        let Some(pattern) = self.pattern(text) else { return Ok(None) };
        let mut all = page.lines.iter().flat_map(|line| pattern.matches(line)).collect::<Vec<_>>();
        all.retain(|found| page.region.contains(found.center()));
        if all.len() <= 1 {
            return Ok(all.pop());
        }
        let is_label = |found: &&Match| {
            let rest = found.line.strip_prefix(&found.text);
            rest.is_some_and(|rest| rest.is_empty() || rest.trim_start().starts_with(':'))
        };
        if let [only] = all.iter().filter(is_label).collect::<Vec<_>>()[..] {
            return Ok(Some(only.clone()));
        }
        let all = all.into_iter().map(Target::from).collect::<Vec<_>>();
        let message = format!("the anchor {text:?} matches {} times: {}", all.len(), listing(&all));
        let error = Error::new(ErrorCode::AmbiguousTarget, message).with_hint("Quote more of it, or give a region");
        Err(with_candidates(error, &all).with_detail("anchor", text))
    }
}

impl Placing {
    /// What stands after a `right_of` anchor in its own line, as in `Total: 12`.
    pub fn rest_of(&self, line: &Line) -> Option<Line> {
        let is_in_line = |(relation, bounds): &&(Relation, Rect)| {
            *relation == Relation::RightOf && line.area.contains(bounds.center())
        };
        let (_, anchor) = self.found.iter().find(is_in_line)?;
        let is_value = |glyph: &Glyph| glyph.left >= anchor.right() && !" :".contains(glyph.character);
        let start = line.glyphs.iter().position(is_value)?;
        line.part(start..line.glyphs.len())
    }

    pub fn has_anchors(&self) -> bool {
        !self.found.is_empty()
    }

    /// Drops the candidates that are in another window than an anchor.
    pub fn keep_to_their_window(&self, page: &Page<'_>, candidates: &mut Vec<Target>) -> Result<()> {
        if !self.has_anchors() || candidates.is_empty() {
            return Ok(());
        }
        let windows = Windows::of(page.frame, &page.controls(page.frame.bounds())?)?;
        for (_, anchor) in &self.found {
            let window = windows.at(*anchor);
            // An anchor that is a window itself has its neighbours outside.
            if window.is_none_or(|window| 2 * anchor.height < window.height) {
                candidates.retain(|candidate| windows.at(candidate.text_bounds()) == window);
            }
        }
        Ok(())
    }

    /// Keeps the candidates that stand where the anchors ask.
    pub fn select(&self, mut candidates: Vec<Target>) -> Matches {
        if self.doubt.is_some() {
            return Matches { doubt: self.doubt.clone(), ..Matches::default() };
        }
        if self.missing.is_some() {
            let missing_anchor = if candidates.is_empty() { None } else { self.missing.clone() };
            return Matches { missing_anchor, ..Matches::default() };
        }
        let labels = self.lines.iter().map(|line| line.signed()).collect::<Vec<_>>();
        for &(relation, bounds) in &self.found {
            let anchor =
                anchor::Anchor { relation, bounds: bounds.signed(), max_distance: self.max_distance, labels: &labels };
            anchor.select(&mut candidates, |candidate| candidate.bounds.unwrap_or_default().signed());
        }
        // A window is recognised by its title, whatever changes in it.
        let is_window = |found: &&Target| found.control.as_ref().is_some_and(|control| control.role == Role::Window);
        let controls = candidates
            .iter()
            .filter(|found| found.control.is_some() && !is_window(found))
            .flat_map(|found| found.bounds);
        let match_places = candidates.iter().map(Target::text_bounds).chain(controls);
        let anchor_places = self.found.iter().map(|(_, bounds)| *bounds);
        let evidence = match_places.chain(anchor_places).map(|place| self.with_its_line(place)).collect();
        Matches { all: candidates, evidence, ..Matches::default() }
    }

    fn with_its_line(&self, place: Rect) -> Rect {
        let line = self.lines.iter().find(|line| line.contains(place.center()));
        line.map_or(place, |line| line.union(place))
    }
}
