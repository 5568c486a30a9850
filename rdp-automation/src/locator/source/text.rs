//! Finding text by OCR.

use rdp_ocr::Line;

use super::LastSeen;
use super::pixels::{Page, PixelSource, Search};
use super::text_anchors::Placing;
use crate::found::{Match, Target};
use crate::locator::{Context, Query};
use crate::ocr::{self, Matching, Pattern, twins};
use crate::{ErrorCode, Rect, Result};

/// How many lines of each kind are read again before the text counts as absent.
const MAX_REREAD_LINES: usize = 3;

pub(super) struct TextSearch {
    text: String,
    pattern: Pattern,
}

pub(super) async fn open(context: &Context, query: &Query) -> Result<PixelSource<TextSearch>> {
    let Query { exact, whole_words, glob, regex, look_alike, .. } = *query;
    let search = TextSearch::new(&query.text, Matching { exact, whole_words, glob, regex, look_alike })?;
    PixelSource::open(context, search, &query.placement(), query.pack).await
}

impl TextSearch {
    pub fn new(text: &str, matching: Matching) -> Result<Self> {
        Ok(Self { text: text.to_owned(), pattern: Pattern::new(text, matching)? })
    }
}

impl Search for TextSearch {
    const NOT_FOUND: ErrorCode = ErrorCode::TextNotFound;

    fn describe(&self) -> String {
        format!("{:?}", self.text)
    }

    fn characters(&self) -> Option<String> {
        Some(self.pattern.characters().iter().collect())
    }

    fn candidates(&self, page: &Page<'_>, placing: &Placing) -> Result<Vec<Target>> {
        let mut all = Vec::new();
        for line in page.lines.iter() {
            let rest = placing.rest_of(line);
            let matches = self.pattern.matches_among(rest.as_ref().unwrap_or(line), &page.lines);
            all.extend(matches.into_iter().map(|found| Target::from(Match { line: line.text(), ..found })));
        }
        Ok(all)
    }

    fn doubtful(&self, page: &Page<'_>, placing: &Placing) -> Vec<Target> {
        let in_line = |line: &Line| twins::doubtful(&self.pattern, placing.rest_of(line).as_ref().unwrap_or(line));
        page.lines.iter().flat_map(in_line).map(Target::from).collect()
    }

    fn near_misses(&self, page: &Page<'_>) -> Result<Vec<Target>> {
        Ok(self.pattern.nearest(&page.lines).into_iter().map(Target::from).collect())
    }

    fn still_drawn(&self, page: &Page<'_>, last_seen: &LastSeen) -> Option<Rect> {
        let mut places = last_seen.matches.iter().map(Target::text_bounds);
        places.find(|place| ocr::is_still_drawn(&last_seen.frame, page.frame, *place))
    }

    fn lines_reread(&self, page: &Page<'_>, last_seen: Option<&LastSeen>) -> Result<Option<Vec<Line>>> {
        let Some(reader) = page.reader else { return Ok(None) };
        let last_places = last_seen.iter().flat_map(|seen| &seen.matches).map(Target::text_bounds);
        let resembling = self.pattern.resembling(&page.lines).into_iter().map(|line| line.area);
        // A line on two backgrounds can be so badly misread that it resembles nothing.
        let areas = page.lines.iter().map(|line| line.area);
        let on_two_backgrounds = areas.filter(|area| ocr::is_on_two_backgrounds(page.frame, *area));

        let mut places = last_places.take(MAX_REREAD_LINES).collect::<Vec<_>>();
        places.extend(resembling.take(MAX_REREAD_LINES));
        places.extend(on_two_backgrounds.take(MAX_REREAD_LINES));
        places.dedup();
        let mut reread = Vec::new();
        for place in places {
            // The part that was not read may lie on either side of the part that was.
            let reach = place.height * self.pattern.characters().len() as u32;
            reread.extend(ocr::reread_on_plain_background(reader, page.frame, place, reach, page.cancel)?);
        }
        // A second reading only adds matches. Its other lines would make anchors appear twice.
        reread.retain(|line| !self.pattern.matches(line).is_empty());
        if reread.is_empty() {
            return Ok(None);
        }
        let is_replaced = |line: &&Line| reread.iter().any(|new| new.area.contains(line.area.center()));
        let kept = page.lines.iter().filter(|line| !is_replaced(line)).cloned().collect::<Vec<_>>();
        Ok(Some([kept, reread].concat()))
    }
}
