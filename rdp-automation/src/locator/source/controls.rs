//! Finding controls in the pixels, by their labels.

use rdp_agent_protocol::ui::Role;
use rdp_ocr::Line;
use rdp_ocr::controls::{Control, Kind, States};

use super::LastSeen;
use super::pixels::{Page, PixelSource, Search};
use super::text::TextSearch;
use super::text_anchors::Placing;
use crate::found::Target;
use crate::locator::{Context, TargetQuery};
use crate::ocr::controls::{Windows, as_target, bare_label, is_row, may_have_role};
use crate::ocr::{Matching, Pattern, twins};
use crate::{ErrorCode, Rect, Result};

pub(super) struct ControlSearch {
    /// For the whole text as it was given, which may be a value or a plain text too.
    whole: TextSearch,
    /// For a label without its colon.
    label: Pattern,
    /// For the lines that may hold the label, or its first line.
    first_word: Pattern,
    role: Option<Role>,
    is_for_marks: bool,
}

pub(super) async fn open(
    context: &Context,
    query: &TargetQuery,
    preferred: &[Role],
) -> Result<PixelSource<ControlSearch>> {
    let exact = Matching { exact: true, ..Matching::default() };
    let bare = Some(query.text.trim_matches([' ', ':', '*'])).filter(|bare| !bare.is_empty()).unwrap_or(&query.text);
    let search = ControlSearch {
        whole: TextSearch::new(&query.text, exact)?,
        label: Pattern::new(bare, exact)?,
        first_word: Pattern::anchor(bare.split_whitespace().next().unwrap_or(bare))?,
        role: query.role,
        is_for_marks: preferred.contains(&Role::CheckBox)
            || matches!(query.role, Some(Role::CheckBox | Role::RadioButton)),
    };
    PixelSource::open(context, search, &query.placement(), None).await
}

impl ControlSearch {
    /// The controls that have the label, whatever their roles. Only the rows that show its first word are looked at.
    fn labelled(&self, page: &Page<'_>) -> Result<Vec<Control>> {
        let may_hold_it = |line: &&Line| {
            !self.first_word.matches(line).is_empty() || !self.label.matches(&bare_label(line)).is_empty()
        };
        let mut labelled = Vec::new();
        let mut looked_at = Vec::<Rect>::new();
        for line in page.lines.iter().filter(may_hold_it) {
            if looked_at.iter().any(|area| area.rows().contains(&(line.area.y + line.area.height / 2))) {
                continue;
            }
            looked_at.push(line.area);
            for control in page.controls(line.area)? {
                let has_it =
                    control.label.as_ref().is_some_and(|label| !self.label.matches(&bare_label(label)).is_empty());
                if has_it && !labelled.iter().any(|known: &Control| known.area == control.area) {
                    labelled.push(control);
                }
            }
        }
        Ok(self.without_doubles(labelled))
    }

    /// A row and the check box in it have one text, and are one match. That is the row, unless the verb is for the box.
    fn without_doubles(&self, mut controls: Vec<Control>) -> Vec<Control> {
        let marks = controls
            .extract_if(.., |control| matches!(control.kind, Kind::CheckBox | Kind::RadioButton))
            .collect::<Vec<_>>();
        for mark in marks {
            match controls.iter_mut().find(|row| is_row(row.kind) && row.label == mark.label) {
                Some(row) if self.is_for_marks => *row = mark,
                Some(row) => {
                    row.states =
                        States { is_checked: mark.states.is_checked, is_mixed: mark.states.is_mixed, ..row.states }
                }
                None => controls.push(mark),
            }
        }
        rdp_ocr::layout::sort_for_reading(&mut controls, Control::extent);
        controls
    }
}

impl Search for ControlSearch {
    const NOT_FOUND: ErrorCode = ErrorCode::TextNotFound;

    fn describe(&self) -> String {
        self.whole.describe()
    }

    fn characters(&self) -> Option<String> {
        self.whole.characters()
    }

    fn candidates(&self, page: &Page<'_>, placing: &Placing) -> Result<Vec<Target>> {
        let mut controls = self.labelled(page)?;
        controls.retain(|control| self.role.is_none_or(|role| may_have_role(control.kind, role)));
        let mut candidates = Vec::new();
        for control in controls {
            let covers = match control.kind {
                Kind::Window => Windows::of(page.frame, &page.controls(page.frame.bounds())?)?.covering(control.area),
                _ => Vec::new(),
            };
            candidates.push(as_target(control, covers));
        }
        // A field's value, or the rest of an anchor's line, is found only if nothing has that name.
        if self.role.is_none() && (candidates.is_empty() || placing.has_anchors()) {
            let is_new =
                |text: &Target| !candidates.iter().any(|known| known.text_bounds().overlaps(text.text_bounds()));
            let texts = self.whole.candidates(page, placing)?.into_iter().filter(is_new).collect::<Vec<_>>();
            candidates.extend(texts);
        }
        Ok(candidates)
    }

    fn doubtful(&self, page: &Page<'_>, placing: &Placing) -> Vec<Target> {
        let mut places = self.whole.doubtful(page, placing);
        let with_colons = page.lines.iter().map(|line| (line, bare_label(line))).filter(|(line, bare)| *line != bare);
        places.extend(with_colons.flat_map(|(_, bare)| twins::doubtful(&self.label, &bare)).map(Target::from));
        places
    }

    fn near_misses(&self, page: &Page<'_>) -> Result<Vec<Target>> {
        // What has the name and another role comes first.
        let mut nearest =
            self.labelled(page)?.into_iter().map(|control| as_target(control, Vec::new())).collect::<Vec<_>>();
        nearest.extend(self.whole.near_misses(page)?);
        Ok(nearest)
    }

    fn still_drawn(&self, page: &Page<'_>, last_seen: &LastSeen) -> Option<Rect> {
        self.whole.still_drawn(page, last_seen)
    }

    fn lines_reread(&self, page: &Page<'_>, last_seen: Option<&LastSeen>) -> Result<Option<Vec<Line>>> {
        self.whole.lines_reread(page, last_seen)
    }
}
