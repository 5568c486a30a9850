//! Scrolling, which most toolkits offer only as the values of their scroll bars.

use std::io;

use rdp_agent_protocol::ui::Area;
use rdp_types::Direction;

use super::facts::{Raw, state};
use super::handle::Route;
use super::program::Program;
use super::role;
use super::steps::{first_object, send, set_number};
use super::toolkits::libreoffice;
use super::{sheets, tables};
use crate::ui::backend::{Answer, MAX_DEPTH, Seen};

/// `ATSPI_SCROLL_ANYWHERE`.
const ANYWHERE: u32 = 6;
/// How far a step goes, where a scroll bar has no step of its own.
const DEFAULT_STEP: f64 = 20.0;
const MAX_STOPS: u32 = 2000;
/// A scroll pane has few children, and a table has very many.
const MAX_PANE_CHILDREN: i32 = 16;

pub struct Bar {
    path: String,
    /// The pane that it scrolls.
    pub pane: Option<Area>,
    pub is_showing: bool,
    pub value: f64,
    minimum: f64,
    pub maximum: f64,
    step: f64,
}

impl Bar {
    /// The nearest scroll bar that can move, looking in the object and then in each of its ancestors.
    fn around(program: &mut Program, path: &str, is_vertical: bool) -> io::Result<Option<Self>> {
        let mut next = Some(path.to_owned());
        for _ in 0..MAX_DEPTH {
            let Some(pane) = next else { break };
            let count = program.get(&pane, "Accessible", "ChildCount")?.property::<i32>().unwrap_or(0);
            let children = if count <= MAX_PANE_CHILDREN { program.children(&pane)? } else { Vec::new() };
            for path in children {
                if let Some(bar) = Self::read(program, &path, &pane, is_vertical)? {
                    return Ok(Some(bar));
                }
            }
            next = program.parent(&pane)?;
        }
        Ok(None)
    }

    /// `None` unless the object is such a scroll bar, and has anywhere to go.
    pub fn read(program: &mut Program, path: &str, pane: &str, is_vertical: bool) -> io::Result<Option<Self>> {
        let mut calls = vec![
            program.method(path, "Accessible", "GetRole"),
            program.method(path, "Accessible", "GetState"),
            program.extents(pane),
        ];
        let numbers = ["CurrentValue", "MinimumValue", "MaximumValue", "MinimumIncrement"];
        calls.extend(numbers.map(|name| program.property(path, "Value", name)));
        let replies = program.bus.all(calls)?;
        let [value, minimum, maximum, step] = [3, 4, 5, 6].map(|at| replies[at].number().unwrap_or(0.0));
        let is_such_a_bar = |raw: &Raw| raw.role == role::SCROLL_BAR && raw.has(state::VERTICAL) == is_vertical;
        let bar = Raw::of(&replies[0], &replies[1]).filter(|raw| is_such_a_bar(raw) && maximum > minimum);
        Ok(bar.map(|raw| Self {
            path: path.to_owned(),
            pane: program.area(&replies[2]),
            is_showing: raw.has(state::SHOWING),
            value,
            minimum,
            maximum,
            step: if step > 0.0 { step } else { DEFAULT_STEP },
        }))
    }

    fn go_to(&self, program: &mut Program, value: f64) -> io::Result<Option<Answer>> {
        let answer = set_number(program, &self.path, value.clamp(self.minimum, self.maximum))?;
        let now = program.get(&self.path, "Value", "CurrentValue").ok().and_then(|reply| reply.number());
        let has_moved = now.is_some_and(|now| now != self.value);
        Ok(answer.map(|answer| if has_moved { Answer::Confirmed } else { answer }))
    }
}

pub fn by(program: &mut Program, element: &Seen, direction: Direction, amount: u32) -> io::Result<Option<Answer>> {
    let Some(bar) = Bar::around(program, &element.handle.path, direction.is_vertical())? else { return Ok(None) };
    let sign = if direction.is_forward() { 1.0 } else { -1.0 };
    bar.go_to(program, bar.value + bar.step * f64::from(amount) * sign)
}

pub fn into_view(program: &mut Program, Seen { handle, node }: &Seen) -> io::Result<Option<Answer>> {
    let Some(object) = first_object(program, handle)? else { return Ok(None) };
    let mut answer = send(program, program.method(&object, "Component", "ScrollTo").with(ANYWHERE))?;
    if answer.is_some() {
        return Ok(answer);
    }
    if let (Some((table, row)), Some(Route::Cell(column))) = (&handle.row, &handle.route)
        && tables::count(program, table, "NColumns")?.is_some_and(sheets::is_a_sheet)
    {
        if node.area.is_some() {
            return Ok(None);
        }
        // A sheet's scroll bars count rows and columns.
        for (is_vertical, line) in [(true, row), (false, column)] {
            if let Some((bar, _)) = libreoffice::sheet_bar(program, table, is_vertical)?
                && bar.go_to(program, f64::from(*line))?.is_some()
            {
                answer = Some(Answer::Accepted);
            }
        }
        return Ok(answer);
    }
    // A row out of view has no place. Moving the bar as far down as the row is in the table always shows it.
    if let Some((table, row)) = &handle.row {
        let bar = Bar::around(program, table, true)?;
        let rows = tables::count(program, table, "NRows")?;
        let (Some(bar), Some(rows @ 2..)) = (bar, rows) else { return Ok(None) };
        let share = f64::from(*row) / f64::from(rows - 1);
        let value = bar.minimum + (bar.maximum - bar.minimum) * share;
        return Ok(bar.go_to(program, value)?.map(|_| Answer::Accepted));
    }
    let Some(area) = node.area else { return sweep(program, &object) };
    for is_vertical in [true, false] {
        let Some(bar) = Bar::around(program, &object, is_vertical)? else { continue };
        let along = |area: Area| f64::from(if is_vertical { area.center().y } else { area.center().x });
        let offset = bar.pane.map_or(0.0, |pane| (along(area) - along(pane)) / f64::from(program.scale));
        if bar.go_to(program, bar.value + offset)?.is_some() {
            answer = Some(Answer::Accepted);
        }
    }
    Ok(answer)
}

/// GTK 3 gives no place for a widget that is scrolled away, so the pane is gone through until it has one.
fn sweep(program: &mut Program, object: &str) -> io::Result<Option<Answer>> {
    let Some(bar) = Bar::around(program, object, true)? else { return Ok(None) };
    let stride =
        bar.pane.map_or(DEFAULT_STEP, |pane| f64::from(pane.height) / f64::from(2 * program.scale)).max(DEFAULT_STEP);
    let last_stop = ((bar.maximum - bar.minimum) / stride).ceil() as u32;
    for stop in 0..=last_stop.min(MAX_STOPS) {
        let value = bar.minimum + stride * f64::from(stop);
        bar.go_to(program, value)?;
        let extents = program.bus.call(program.extents(object))?;
        if let (Some(area), Some(pane)) = (program.area(&extents), bar.pane) {
            let offset = f64::from(area.center().y - pane.center().y) / f64::from(program.scale);
            bar.go_to(program, value + offset)?;
            return Ok(Some(Answer::Accepted));
        }
    }
    // The widget never came into view, so the pane is put back where it was.
    bar.go_to(program, bar.value)?;
    Ok(None)
}
