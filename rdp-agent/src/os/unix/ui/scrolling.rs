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
const STEP: f64 = 20.0;
const MAX_STOPS: u32 = 2000;
/// A scroll pane has few children, and a table has very many.
const MAX_PANE_CHILDREN: i32 = 16;

pub struct Bar {
    path: String,
    /// The pane that it scrolls.
    pub pane: Option<Area>,
    pub is_showing: bool,
    pub value: f64,
    pub range: (f64, f64),
    step: f64,
}

impl Bar {
    /// The innermost that has anywhere to go, of the object or around it.
    fn around(program: &mut Program, path: &str, is_vertical: bool) -> io::Result<Option<Self>> {
        let mut next = Some(path.to_owned());
        for _ in 0..MAX_DEPTH {
            let Some(pane) = next else { break };
            let count = program.get(&pane, "Accessible", "ChildCount")?.property::<i32>().unwrap_or(0);
            for path in if count <= MAX_PANE_CHILDREN { program.children(&pane)? } else { Vec::new() } {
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
        let [value, least, most, step] = [3, 4, 5, 6].map(|at| replies[at].number().unwrap_or(0.0));
        let is_such_a_bar = |raw: &Raw| raw.role == role::SCROLL_BAR && raw.has(state::VERTICAL) == is_vertical;
        let bar = Raw::of(&replies[0], &replies[1]).filter(|raw| is_such_a_bar(raw) && most > least);
        Ok(bar.map(|raw| Self {
            path: path.to_owned(),
            pane: program.area(&replies[2]),
            is_showing: raw.has(state::SHOWING),
            value,
            range: (least, most),
            step: if step > 0.0 { step } else { STEP },
        }))
    }

    fn go_to(&self, program: &mut Program, value: f64) -> io::Result<Option<Answer>> {
        let answer = set_number(program, &self.path, value.clamp(self.range.0, self.range.1))?;
        let now = program.get(&self.path, "Value", "CurrentValue").ok().and_then(|reply| reply.number());
        Ok(answer.map(|answer| if now.is_some_and(|now| now != self.value) { Answer::Confirmed } else { answer }))
    }
}

pub fn by(program: &mut Program, element: &Seen, heading: Direction, amount: u32) -> io::Result<Option<Answer>> {
    let Some(bar) = Bar::around(program, &element.handle.path, heading.is_vertical())? else { return Ok(None) };
    bar.go_to(program, bar.value + bar.step * f64::from(amount) * if heading.is_forward() { 1.0 } else { -1.0 })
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
        // A sheet's scroll bars count rows and columns.
        for (is_vertical, line) in [(true, row), (false, column)].into_iter().filter(|_| node.area.is_none()) {
            if let Some((bar, _)) = libreoffice::sheet_bar(program, table, is_vertical)? {
                answer = bar.go_to(program, f64::from(*line))?.map(|_| Answer::Accepted).or(answer);
            }
        }
        return Ok(answer);
    }
    // A row out of view has no place. As far down the bar as it is down the table, it is always in view.
    if let Some((table, row)) = &handle.row {
        let (Some(bar), Some(rows @ 2..)) =
            (Bar::around(program, table, true)?, tables::count(program, table, "NRows")?)
        else {
            return Ok(None);
        };
        let share = f64::from(*row) / f64::from(rows - 1);
        return Ok(bar.go_to(program, bar.range.0 + (bar.range.1 - bar.range.0) * share)?.map(|_| Answer::Accepted));
    }
    if node.area.is_none() {
        return sweep(program, &object);
    }
    for is_vertical in [true, false] {
        let (Some(bar), Some(area)) = (Bar::around(program, &object, is_vertical)?, node.area) else { continue };
        let along = |area: Area| f64::from(if is_vertical { area.center().y } else { area.center().x });
        let off = bar.pane.map_or(0.0, |pane| (along(area) - along(pane)) / f64::from(program.scale));
        answer = bar.go_to(program, bar.value + off)?.map(|_| Answer::Accepted).or(answer);
    }
    Ok(answer)
}

/// GTK 3 gives no place for a widget that is scrolled away, so the pane is gone through until it has one.
fn sweep(program: &mut Program, object: &str) -> io::Result<Option<Answer>> {
    let Some(bar) = Bar::around(program, object, true)? else { return Ok(None) };
    let stride = bar.pane.map_or(STEP, |pane| f64::from(pane.height) / f64::from(2 * program.scale)).max(STEP);
    for stop in 0..=(((bar.range.1 - bar.range.0) / stride).ceil() as u32).min(MAX_STOPS) {
        bar.go_to(program, bar.range.0 + stride * f64::from(stop))?;
        let extents = program.bus.call(program.extents(object))?;
        if let (Some(area), Some(pane)) = (program.area(&extents), bar.pane) {
            let off = f64::from(area.center().y - pane.center().y) / f64::from(program.scale);
            bar.go_to(program, bar.range.0 + stride * f64::from(stop) + off)?;
            return Ok(Some(Answer::Accepted));
        }
    }
    bar.go_to(program, bar.value).map(|_| None)
}
