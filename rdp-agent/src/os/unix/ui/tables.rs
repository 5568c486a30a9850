//! AT-SPI's tables are flat runs of cells. They are given rows here, so that a cell is known by its row.

use std::io;
use std::ops::Range;
use std::sync::Arc;

use rdp_agent_protocol::ui::{Area, ElementState, Node};

use super::bus::path_of;
use super::handle::{Handle, Route};
use super::program::Program;
use super::sheets::is_a_sheet;
use super::toolkits::Toolkit;
use crate::ui::backend::Reach;

/// No row is lower than this.
const MIN_ROW_PIXELS: u32 = 12;

pub fn count(program: &mut Program, table: &str, what: &str) -> io::Result<Option<i32>> {
    Ok(program.get(table, "Table", what)?.property::<i32>().filter(|count| *count >= 0))
}

/// Its rows and columns. `None` for a table that has objects for its rows, and is walked like anything else.
fn size(program: &mut Program, table: &str) -> io::Result<Option<(i32, i32)>> {
    if program.toolkit == Toolkit::Gtk4 || program.toolkit.is_a_browser() {
        return Ok(None);
    }
    let rows = count(program, table, "NRows")?;
    let columns = count(program, table, "NColumns")?.filter(|columns| *columns > 0);
    Ok(rows.zip(columns))
}

fn headers(program: &mut Program, table: &str, columns: i32) -> io::Result<Vec<Option<String>>> {
    let calls = (0..columns).map(|column| program.method(table, "Table", "GetColumnHeader").with(column));
    let replies = program.bus.all(calls.collect::<Vec<_>>())?;
    Ok(replies.iter().map(|header| header.get().and_then(path_of)).collect())
}

pub fn headings(program: &mut Program, table: &str) -> io::Result<Option<Vec<String>>> {
    let Some((_, columns)) = size(program, table)? else { return Ok(None) };
    if is_a_sheet(columns) {
        return Ok(Some(Vec::new()));
    }
    let mut headings = Vec::new();
    for column in 0..columns {
        let header = program.bus.call(program.method(table, "Table", "GetColumnHeader").with(column))?;
        let name = match header.get().and_then(path_of) {
            Some(path) => program.get(&path, "Accessible", "Name")?.property::<String>(),
            None => None,
        };
        headings.push(name.unwrap_or_default());
    }
    Ok(Some(headings))
}

/// A table's headers and rows, or `None` if its own children are to be taken. Counts the rows that it leaves out.
pub fn parts(
    program: &mut Program,
    table: &Arc<str>,
    node: &mut Node,
    depth: u32,
    reach: &Reach,
) -> io::Result<Option<Vec<Handle>>> {
    let Some((rows, columns)) = size(program, table)? else { return Ok(None) };
    let wanted = reach.wanted.as_ref().filter(|wanted| wanted.row.as_ref().is_some_and(|(other, _)| other == table));
    if is_a_sheet(columns) {
        node.omitted = rows as u32;
        // Of a sheet, only the cell that is asked for is listed.
        let cell = match wanted {
            Some(cell) => cell.renewed(program)?,
            None => None,
        };
        return Ok(Some(Vec::from_iter(cell)));
    }

    let range = match node.area {
        _ if reach.takes_every_row(rows as usize, depth) => 0..rows.min(reach.max_nodes as i32 + 1),
        Some(area) => rows_in_view(program, table, area, rows)?,
        None => 0..0,
    };
    let mut numbers = range.clone().collect::<Vec<_>>();
    if let Some(wanted) = wanted
        && let Some((_, row)) = &wanted.row
        && !range.contains(row)
    {
        numbers.push(*row);
    }
    numbers.sort_unstable();
    node.omitted = (rows as usize).saturating_sub(numbers.len()) as u32;
    let headers = (0..).zip(headers(program, table, columns)?).filter_map(|(column, header)| {
        Some(Handle { route: Some(Route::Header { table: table.clone(), column }), ..Handle::at(&header?) })
    });
    Ok(Some(headers.chain(numbers.into_iter().map(|row| Handle::of_row(table, row))).collect()))
}

/// At least the rows that are in view.
fn rows_in_view(program: &mut Program, table: &str, area: Area, rows: i32) -> io::Result<Range<i32>> {
    let mut view = area;
    let middle = if program.toolkit == Toolkit::Java {
        // A Swing table is as tall as all its rows, and its parent shows a part of it.
        if let Some(parent) = program.parent(table)? {
            let extents = program.bus.call(program.extents(&parent))?;
            view = program.area(&extents).unwrap_or(area);
        }
        (i64::from(view.center().y - area.y) * i64::from(rows) / i64::from(area.height.max(1))) as i32
    } else {
        row_at(program, table, area)?.unwrap_or(0)
    };
    let half = (view.height / MIN_ROW_PIXELS) as i32 + 1;
    Ok((middle - half).max(0)..(middle + half).min(rows))
}

/// A row that is in view. The columns may end short of the middle, and the rows' own headings come before them.
fn row_at(program: &mut Program, table: &str, area: Area) -> io::Result<Option<i32>> {
    for x in [area.x + 8, area.x + 64, area.center().x] {
        let Some(cell) = program.child_at(table, (x, area.center().y))? else { continue };
        let Some(index) = program.ask(&cell, "Accessible", "GetIndexInParent")?.get::<i32>() else { continue };
        let row = program.bus.call(program.method(table, "Table", "GetRowAtIndex").with(index))?.get::<i32>();
        if row.is_some_and(|row| row >= 0) {
            return Ok(row);
        }
    }
    Ok(None)
}

pub fn cell_at(program: &mut Program, table: &str, row: i32, column: i32) -> io::Result<Option<String>> {
    let call = program.method(table, "Table", "GetAccessibleAt").with(row).with(column);
    Ok(program.bus.call(call)?.get().and_then(path_of))
}

/// The path is left for a walk to find, which also shows whether there is such a cell.
pub fn cell(program: &mut Program, table: &Arc<str>, row: u32, column: u32) -> io::Result<Option<Handle>> {
    let clamped = |number: u32, count: i32| number.min(count as u32) as i32;
    let Some((rows, columns)) = size(program, table)? else { return Ok(None) };
    Ok(Some(Handle::of_cell("", table, clamped(row, rows), clamped(column, columns))))
}

/// The cells of each row.
pub fn cells(program: &mut Program, rows: &[&Handle]) -> io::Result<Vec<Vec<Handle>>> {
    let mut cells = Vec::new();
    for rows in rows.chunk_by(|a, b| a.path == b.path) {
        let table = &rows[0].path;
        let columns = count(program, table, "NColumns")?.filter(|columns| !is_a_sheet(*columns)).unwrap_or(1).max(1);
        let numbers = rows.iter().map(|row| row.as_row().unwrap_or(0)).collect::<Vec<_>>();
        let ask = |row: i32, column: i32| program.method(table, "Table", "GetAccessibleAt").with(row).with(column);
        let calls = numbers.iter().flat_map(|row| (0..columns).map(|column| ask(*row, column))).collect::<Vec<_>>();
        for (replies, row) in program.bus.all(calls)?.chunks(columns as usize).zip(numbers) {
            let paths = (0..).zip(replies).filter_map(|(column, reply)| Some((column, reply.get().and_then(path_of)?)));
            cells.push(paths.map(|(column, path)| Handle::of_cell(&path, table, row, column)).collect());
        }
    }
    Ok(cells)
}

pub fn summarize<'a>(row: &mut Node, cells: impl Iterator<Item = &'a Node>) {
    use ElementState::*;
    let cells = cells.collect::<Vec<_>>();
    let any = |state| cells.iter().any(|cell| cell.is(state));
    row.area = cells.iter().filter(|cell| !cell.is(Offscreen)).filter_map(|cell| cell.area).reduce(Area::union);
    row.states.set(Visible, true);
    row.states.set(Offscreen, row.area.is_none());
    row.states.either(any(Enabled), Enabled, Disabled);
    for (first, second) in [(Selected, Unselected), (Expanded, Collapsed)] {
        if any(first) || any(second) {
            row.states.either(any(first), first, second);
        }
    }
}
