//! Scrolling, which most toolkits offer only as the values of their scroll bars.

use std::io;

use rdp_agent_protocol::ui::Area;
use rdp_types::Direction;

use super::facts::role;
use super::program::Program;
use super::steps::{first_object, send, set_number};
use super::tables;
use crate::ui::backend::{Answer, MAX_DEPTH, Seen};

/// `ATSPI_SCROLL_ANYWHERE`.
const ANYWHERE: u32 = 6;
const VERTICAL: u32 = 29;
/// How far a step goes, where a scroll bar has no step of its own.
const STEP: f64 = 20.0;
const MAX_STOPS: u32 = 2000;
/// A scroll pane has few children, and a table has very many.
const MAX_PANE_CHILDREN: i32 = 16;

struct Bar {
    path: String,
    /// The pane that it scrolls.
    pane: Option<Area>,
    value: f64,
    range: (f64, f64),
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
                let mut calls = vec![
                    program.method(&path, "Accessible", "GetRole"),
                    program.method(&path, "Accessible", "GetState"),
                    program.extents(&pane),
                ];
                calls.extend(
                    ["CurrentValue", "MinimumValue", "MaximumValue", "MinimumIncrement"]
                        .map(|name| program.property(&path, "Value", name)),
                );
                let replies = program.bus.all(calls)?;
                let stands = replies[1]
                    .get::<Vec<u32>>()
                    .is_some_and(|words| words.first().is_some_and(|word| word >> VERTICAL & 1 == 1));
                let [value, least, most, step] = [3, 4, 5, 6].map(|at| replies[at].number().unwrap_or(0.0));
                if replies[0].get() == Some(role::SCROLL_BAR) && stands == is_vertical && most > least {
                    let step = if step > 0.0 { step } else { STEP };
                    return Ok(Some(Self { path, pane: program.area(&replies[2]), value, range: (least, most), step }));
                }
            }
            next = program.parent(&pane)?;
        }
        Ok(None)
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
    // A row out of view has no place. As far down the bar as it is down the table, it is always in view.
    if let Some((table, row)) = &handle.row {
        let (Some(bar), Some(rows @ 2..)) = (Bar::around(program, table, true)?, tables::row_count(program, table)?)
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
