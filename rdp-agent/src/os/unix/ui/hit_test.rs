//! Asking a program what is at a point.

use std::io;

use rdp_types::Point;

use super::program::Program;
use super::toolkits::{Toolkit, libreoffice};
use super::{Handle, steps};
use crate::ui::backend::{Hit, MAX_DEPTH};

pub fn hit_test(program: &mut Program, element: &Handle, popup: Option<&Handle>, point: Point) -> io::Result<Hit> {
    // Java names the root of its window, whatever the point.
    if program.toolkit == Toolkit::Java {
        return Ok(Hit::Unknown);
    }
    let own = steps::objects(program, element)?;
    let Some(first) = own.first() else { return Ok(Hit::Other) };
    let (start, point) = match libreoffice::own_surface(program, &first.path, point)? {
        Some(surface) => surface,
        None => (popup.map_or(program.top.clone(), |popup| popup.path.to_string()), point),
    };

    let is_own = |path: &str| own.iter().any(|object| *object.path == *path);
    let mut deepest = start.clone();
    for _ in 0..MAX_DEPTH {
        match program.child_at(&deepest, point.into())? {
            Some(child) if child != deepest => deepest = child,
            _ => break,
        }
        if is_own(&deepest) {
            return Ok(Hit::Element);
        }
    }
    if deepest == start {
        return Ok(Hit::Unknown);
    }
    // Some toolkits go to the innermost object in one step.
    if ancestors_of(program, &deepest)?.iter().any(|outer| is_own(outer)) {
        return Ok(Hit::Element);
    }
    // Qt's trees make a new object for a cell each time, so such a cell is known by its place.
    if element.row.is_some() {
        let calls = own.iter().map(|object| program.extents(&object.path)).chain([program.extents(&deepest)]);
        let replies = program.bus.all(calls.collect::<Vec<_>>())?;
        let mut places = replies.iter().map(|reply| program.area(reply)).collect::<Vec<_>>();
        if places.pop().is_some_and(|hit| hit.is_some() && places.contains(&hit)) {
            return Ok(Hit::Element);
        }
    }
    let is_exact = match program.toolkit {
        Toolkit::Firefox | Toolkit::Chromium => true,
        // GTK gives the first child at a point, not the topmost.
        Toolkit::Gtk3 | Toolkit::Gtk4 | Toolkit::LibreOffice => false,
        _ => !ancestors_of(program, &first.path)?.contains(&deepest),
    };
    Ok(if is_exact { Hit::Other } else { Hit::Unknown })
}

/// An object's ancestors, beginning with its parent.
fn ancestors_of(program: &mut Program, path: &str) -> io::Result<Vec<String>> {
    let mut ancestors = Vec::<String>::new();
    while ancestors.len() < MAX_DEPTH as usize
        && let Some(parent) = program.parent(ancestors.last().map_or(path, String::as_str))?
    {
        ancestors.push(parent);
    }
    Ok(ancestors)
}
