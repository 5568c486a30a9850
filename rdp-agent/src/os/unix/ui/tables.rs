//! AT-SPI's tables are flat runs of cells. They are given rows here, so that a cell is known by its row.

use std::io;

use rdp_agent_protocol::ui::{Area, ElementState, Node};

use super::Handle;
use super::bus::path_of;
use super::program::{Program, Toolkit};
use crate::ui::backend::{Reach, SHORT_TABLE};

const MAX_COLUMNS: i32 = 1024;
/// No row is lower than this.
const MIN_ROW_PIXELS: u32 = 12;

fn count(program: &mut Program, table: &str, what: &str) -> io::Result<Option<i32>> {
    Ok(program.get(table, "Table", what)?.property::<i32>().filter(|count| *count >= 0))
}

pub fn row_count(program: &mut Program, table: &str) -> io::Result<Option<i32>> {
    count(program, table, "NRows")
}

/// A table's headers and rows, or `None` if its own children are to be taken. Counts the rows that it leaves out.
pub fn parts(program: &mut Program, table: &Handle, node: &mut Node, reach: &Reach) -> io::Result<Option<Vec<Handle>>> {
    let path = &table.path;
    let (Some(rows), Some(columns @ 1..), true) =
        (row_count(program, path)?, count(program, path, "NColumns")?, program.toolkit != Toolkit::Gtk4)
    else {
        return Ok(None);
    };
    let calls =
        (0..columns.min(MAX_COLUMNS)).map(|column| program.method(path, "Table", "GetColumnHeader").with(column));
    let headers = program.bus.all(calls.collect::<Vec<_>>())?;
    let wanted = match node.area {
        _ if reach.hidden || rows as usize <= SHORT_TABLE => 0..rows.min(reach.max_nodes as i32 + 1),
        Some(area) => {
            let middle = row_at(program, path, area)?.unwrap_or(0);
            let half = (area.height / MIN_ROW_PIXELS) as i32 + 1;
            (middle - half).max(0)..(middle + half).min(rows)
        }
        None => 0..0,
    };
    node.omitted = (rows as usize - wanted.len()) as u32;
    let headers = headers.iter().filter_map(|header| header.get().and_then(path_of)).map(|header| Handle::at(&header));
    Ok(Some(headers.chain(wanted.map(|row| Handle { path: path.clone(), row: Some((path.clone(), row)) })).collect()))
}

/// A row that is in view. The columns may end short of the middle.
fn row_at(program: &mut Program, table: &str, area: Area) -> io::Result<Option<i32>> {
    let Some(cell) = program.child_at(table, (area.x + 8, area.center().y))? else { return Ok(None) };
    let Some(index) = program.ask(&cell, "Accessible", "GetIndexInParent")?.get::<i32>() else { return Ok(None) };
    Ok(program.bus.call(program.method(table, "Table", "GetRowAtIndex").with(index))?.get().filter(|row| *row >= 0))
}

/// The cells of each row.
pub fn cells(program: &mut Program, rows: &[&Handle]) -> io::Result<Vec<Vec<Handle>>> {
    let mut cells = Vec::new();
    for rows in rows.chunk_by(|a, b| a.path == b.path) {
        let columns = count(program, &rows[0].path, "NColumns")?.unwrap_or(1).clamp(1, MAX_COLUMNS);
        let ask = |row: &Handle, column: i32| {
            program.method(&row.path, "Table", "GetAccessibleAt").with(row.as_row().unwrap_or(0)).with(column)
        };
        let calls = rows.iter().flat_map(|row| (0..columns).map(|column| ask(row, column))).collect::<Vec<_>>();
        for (replies, row) in program.bus.all(calls)?.chunks(columns as usize).zip(rows) {
            let paths = replies.iter().filter_map(|reply| reply.get().and_then(path_of));
            cells.push(paths.map(|path| Handle { row: row.row.clone(), ..Handle::at(&path) }).collect());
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
