//! The cells that the network has marked, and the shapes that they make up.

use super::network::{KINDS, STATES};
use super::{Kind, States};
use crate::Rect;
use crate::disjoint_sets::DisjointSets;

/// A cell's numbers are kept as bytes, in steps of these sizes.
const LOGIT_STEP: f32 = 0.125;
const WAY_STEP: f32 = 0.75;
/// A state is told only from this logit on, which is a probability of about 95%.
const SURE: f32 = 3.0;
/// The arrow of a drop-down list is in so many cells at its end. The rest of it can look like a field or a button.
const ARROW_ROOM: u32 = 8;

#[derive(Clone, Copy)]
pub(super) struct Cell {
    x: u16,
    y: u16,
    side: u8,
    /// Of each kind, out of 255.
    shares: [u8; KINDS.len()],
    logits: [i8; STATES],
    ways: [i8; 4],
    family: Family,
}

/// The places of the states among a cell's logits.
#[derive(Clone, Copy)]
enum Logit {
    On,
    Mixed,
    Disabled,
    Focused,
    Password,
    Placeholder,
    Editable,
}

/// Kinds that look alike from near by. Their cells are joined first, and vote on the kind afterwards.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Family {
    Boxes,
    Marks,
    /// These are found under their texts.
    Captions,
    ScrollBars,
}

impl Family {
    fn of(kind: Kind) -> Option<Self> {
        use Kind::*;
        match kind {
            Text => None,
            Button | Field | DropDown | Tab | Heading => Some(Self::Boxes),
            CheckBox | RadioButton | Expander | Icon => Some(Self::Marks),
            MenuItem | ListItem | TreeItem | Window => Some(Self::Captions),
            ScrollBar => Some(Self::ScrollBars),
        }
    }
}

impl Cell {
    pub fn new(area: Rect, shares: [f32; KINDS.len()], logits: [f32; STATES], ways: [f32; 4]) -> Self {
        let share_of = |family: Family| {
            KINDS
                .iter()
                .zip(shares)
                .filter(|(kind, _)| Family::of(**kind) == Some(family))
                .map(|(_, share)| share)
                .sum::<f32>()
        };
        let families = [Family::Boxes, Family::Marks, Family::Captions, Family::ScrollBars];
        Self {
            x: area.x as u16,
            y: area.y as u16,
            side: area.width as u8,
            shares: shares.map(|share| (255.0 * share) as u8),
            logits: logits.map(|logit| (logit / LOGIT_STEP).round() as i8),
            ways: ways.map(|way| (way / WAY_STEP).round() as i8),
            family: families.into_iter().max_by(|a, b| share_of(*a).total_cmp(&share_of(*b))).unwrap_or(Family::Boxes),
        }
    }

    pub fn placed_in(&self, tile: Rect) -> Self {
        Self { x: self.x + tile.x as u16, y: self.y + tile.y as u16, ..*self }
    }

    fn area(&self) -> Rect {
        Rect::new(self.x.into(), self.y.into(), self.side.into(), self.side.into())
    }

    /// Where it takes the left, top, right or bottom edge of its control to be.
    fn edge(&self, side: usize) -> f32 {
        let middle = f32::from([self.x, self.y][side % 2]) + f32::from(self.side) / 2.0;
        let way = f32::from(self.ways[side]) * WAY_STEP;
        if side < 2 { middle - way } else { middle + way }
    }
}

pub(super) struct Cells {
    /// The part of the picture that was looked at.
    pub covered: Rect,
    /// The side of a cell in pixels.
    side: u32,
    /// Row by row.
    grid: Vec<Option<Cell>>,
    pub shapes: Vec<Shape>,
}

impl Cells {
    pub fn new(covered: Rect, side: u32, marked: impl Iterator<Item = Cell>) -> Self {
        let grid = vec![None; (covered.width.div_ceil(side) * covered.height.div_ceil(side)) as usize];
        let mut cells = Self { covered, side, grid, shapes: Vec::new() };
        for cell in marked.filter(|cell| covered.contains(cell.area().center())) {
            let index = cells.index(cell.x.into(), cell.y.into());
            cells.grid[index] = Some(cell);
        }
        cells.shapes = cells.joined();
        cells
    }

    fn index(&self, x: u32, y: u32) -> usize {
        ((y - self.covered.y) / self.side * self.covered.width.div_ceil(self.side) + (x - self.covered.x) / self.side)
            as usize
    }

    fn joined(&self) -> Vec<Shape> {
        let width = self.covered.width.div_ceil(self.side) as usize;
        let mut sets = DisjointSets::default();
        let mut members = Vec::<Cell>::new();
        // For each column, the number of its last cell if that was marked.
        let mut last = vec![None; width];
        for (index, cell) in self.grid.iter().enumerate() {
            let column = index % width;
            let Some(cell) = cell.filter(|cell| cell.family != Family::Captions) else {
                last[column] = None;
                continue;
            };
            let number = members.len();
            members.push(cell);
            sets.grow_to(members.len());
            let above = last[column].replace(number);
            let before = column.checked_sub(1).and_then(|column| last[column]);
            for neighbour in [above, before].into_iter().flatten().filter(|other| members[*other].family == cell.family)
            {
                sets.join(neighbour, number);
            }
        }
        sets.groups(members).into_iter().map(Shape).collect()
    }

    /// The cells of a family along the middle of a text, if they take up most of its length.
    pub fn under(&self, text: Rect, family: Family) -> Option<Shape> {
        let middle =
            Rect::new(text.x, (text.y + text.height / 2).saturating_sub(self.side / 2), text.width, self.side + 1);
        let middle = middle.intersection(self.covered)?;
        let mut cells = Vec::new();
        let mut marked_columns = 0;
        for x in middle.columns().step_by(self.side as usize) {
            let column = middle.rows().step_by(self.side as usize).filter_map(|y| self.grid[self.index(x, y)]);
            let before = cells.len();
            cells.extend(column.filter(|cell| cell.family == family));
            marked_columns += u32::from(cells.len() > before);
        }
        (2 * marked_columns > middle.width.div_ceil(self.side)).then_some(Shape(cells))
    }

    /// The rows that have to be looked at too, if a box in `area` goes on past those that were.
    pub fn cut_off_by_its_rows(&self, area: Rect, whole: Rect) -> Option<Rect> {
        let boxes = self.shapes.iter().filter(|shape| shape.family() == Family::Boxes).map(Shape::core);
        let further = boxes.filter(|core| core.overlaps(area)).map(|core| core.grown_by(0, 1).clipped_to(whole));
        further.into_iter().find(|needed| needed.clipped_to(self.covered) != *needed)
    }
}

/// The cells of one control. There is at least one.
#[derive(Clone)]
pub(super) struct Shape(Vec<Cell>);

fn mean(values: impl Iterator<Item = f32>) -> f32 {
    let (sum, count) = values.fold((0.0, 0), |(sum, count), value| (sum + value, count + 1));
    sum / count.max(1) as f32
}

/// `None` if the logit leaves a doubt.
fn told(logit: f32) -> Option<bool> {
    (logit.abs() >= SURE).then_some(logit > 0.0)
}

impl Shape {
    pub fn family(&self) -> Family {
        self.0[0].family
    }

    fn side(&self) -> u32 {
        self.0[0].side.into()
    }

    pub fn core(&self) -> Rect {
        self.0.iter().map(Cell::area).reduce(Rect::union).unwrap_or_default()
    }

    /// Each edge is where the cells nearest to it take it to be.
    pub fn area(&self) -> Rect {
        let core = self.core();
        let outermost = [core.x, core.y, core.right() - self.side(), core.bottom() - self.side()];
        let edge = |side: usize| {
            let is_near = |cell: &&Cell| u32::from([cell.x, cell.y][side % 2]).abs_diff(outermost[side]) <= self.side();
            mean(self.0.iter().filter(is_near).map(|cell| cell.edge(side))).round() as u32
        };
        let inner = core.center();
        let (x, y) = (inner.x as u32, inner.y as u32);
        Rect::from_edges(edge(0).min(x), edge(1).min(y), edge(2).max(x + 1), edge(3).max(y + 1))
    }

    pub fn share_of(&self, kind: Kind, is_counted: impl Fn(&&Cell) -> bool) -> f32 {
        let at = KINDS.iter().position(|known| *known == kind).unwrap_or(0);
        mean(self.0.iter().filter(is_counted).map(|cell| f32::from(cell.shares[at]) / 255.0))
    }

    /// How likely it is to be a control at all.
    pub fn likelihood(&self) -> f32 {
        1.0 - self.share_of(Kind::Text, |_| true)
    }

    pub fn absorb(&mut self, other: &Self) {
        self.0.extend(&other.0);
    }

    pub fn cell_count(&self) -> usize {
        self.0.len()
    }

    pub fn kind(&self) -> Kind {
        let end = self.core().right().saturating_sub(ARROW_ROOM * self.side());
        let has_arrow = self.share_of(Kind::DropDown, |cell| u32::from(cell.x) >= end) > 0.5;
        if self.family() == Family::Boxes && has_arrow {
            return Kind::DropDown;
        }
        let candidates =
            KINDS.into_iter().filter(|kind| Family::of(*kind) == Some(self.family()) && *kind != Kind::DropDown);
        let shares = candidates.map(|kind| (kind, self.share_of(kind, |_| true)));
        shares.max_by(|(_, a), (_, b)| a.total_cmp(b)).map_or(Kind::Text, |(kind, _)| kind)
    }

    fn logit(&self, logit: Logit) -> f32 {
        mean(self.0.iter().map(|cell| f32::from(cell.logits[logit as usize]) * LOGIT_STEP))
    }

    /// The same over the start of a field, for a state that only its text shows.
    fn logit_at_start(&self, logit: Logit) -> f32 {
        let end = self.core().x + ARROW_ROOM * self.side();
        let cells = self.0.iter().filter(|cell| u32::from(cell.x) < end);
        mean(cells.map(|cell| f32::from(cell.logits[logit as usize]) * LOGIT_STEP))
    }

    /// Whether a field's text is only a grey hint.
    pub fn is_placeholder(&self) -> Option<bool> {
        // Most fields have a value, so that is not doubted as readily as a state.
        let logit = self.logit_at_start(Logit::Placeholder);
        if logit < 0.0 { Some(false) } else { told(logit + 1.0) }
    }

    pub fn leans_to_off(&self) -> bool {
        self.logit(Logit::On) < 0.0 && self.logit(Logit::Mixed) < 0.0
    }

    /// `is_grey` is what the contrast of its caption says.
    pub fn states(&self, kind: Kind, is_grey: Option<bool>) -> States {
        let is_on = told(self.logit(Logit::On));
        let disabled = self.logit(Logit::Disabled);
        let is_disabled = match is_grey {
            // Either witness is enough if the other has no firm objection. A click on a disabled button does more harm
            // than a wait for one that is enabled.
            Some(true) => (disabled > -2.0 * SURE).then_some(true),
            Some(false) => (disabled < SURE).then_some(false),
            None => told(disabled),
        };
        let mut states = States { is_disabled, ..States::default() };
        match kind {
            Kind::CheckBox => {
                states.is_mixed = told(self.logit(Logit::Mixed));
                states.is_checked = match states.is_mixed {
                    Some(true) => Some(false),
                    Some(false) => is_on,
                    None => None,
                };
            }
            Kind::RadioButton => states.is_checked = is_on,
            Kind::Tab | Kind::ListItem | Kind::TreeItem => states.is_selected = is_on,
            Kind::Field => {
                states.is_focused = told(self.logit(Logit::Focused));
                states.is_password = told(self.logit_at_start(Logit::Password));
            }
            Kind::DropDown => states.is_editable = told(self.logit(Logit::Editable)),
            Kind::Button | Kind::MenuItem => {}
            _ => states.is_disabled = None,
        }
        states
    }
}
