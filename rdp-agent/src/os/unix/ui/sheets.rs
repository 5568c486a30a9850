//! Spreadsheets. They claim billions of cells, and each one that is asked for costs the program memory.

use std::io;
use std::ops::Range;
use std::sync::Arc;

use rdp_agent_protocol::ui::{Area, Grid, GridRow};

use super::bus::path_of;
use super::program::Program;
use super::scrolling::Bar;
use super::tables;
use crate::ui::backend::Limit;

/// A table with so many columns is a sheet.
const MIN_COLUMNS: i32 = 1024;
const MAX_CELLS: usize = 50_000;
const CELLS_AT_ONCE: usize = 512;
/// A pane that ends this many pixels before its scroll bar is the frozen one.
const FROZEN_GAP: i32 = 40;

pub fn is_a_sheet(columns: i32) -> bool {
    columns >= MIN_COLUMNS
}

/// From A1 to the last row and column that show anything.
pub fn used_range(program: &mut Program, sheet: &Arc<str>, limit: &Limit) -> io::Result<Option<Grid>> {
    if !tables::count(program, sheet, "NColumns")?.is_some_and(is_a_sheet) {
        return Ok(None);
    }
    let rows = extent(program, sheet, true)?;
    let columns = extent(program, sheet, false)?;
    let (Some(rows), Some(columns)) = (rows, columns) else {
        return Ok(Some(Grid::default()));
    };

    let mut texts = Vec::<String>::new();
    let wanted = (rows * columns).min(MAX_CELLS / columns * columns);
    while texts.len() < wanted && !limit.is_reached() {
        let end = wanted.min(texts.len() + CELLS_AT_ONCE);
        let Some(read) = read_cells(program, sheet, texts.len()..end, columns)? else { break };
        texts.extend(read);
    }

    let is_complete = texts.len() == rows * columns;
    let mut rows = texts.chunks_exact(columns).collect::<Vec<_>>();
    let used_width = |row: &&[String]| row.iter().rposition(|text| !text.is_empty()).map_or(0, |last| last + 1);
    while rows.pop_if(|row| used_width(row) == 0).is_some() {}
    let width = rows.iter().map(used_width).max().unwrap_or(0);
    let rows = rows.iter().map(|row| GridRow { cells: row[..width].to_vec(), is_selected: false }).collect();
    Ok(Some(Grid { headers: Vec::new(), rows, is_complete }))
}

/// The texts of some cells, which are numbered row by row. `None` if any of them cannot be read.
fn read_cells(
    program: &mut Program,
    sheet: &str,
    cells: Range<usize>,
    columns: usize,
) -> io::Result<Option<Vec<String>>> {
    let ask = |at: usize| {
        let row = (at / columns) as i32;
        let column = (at % columns) as i32;
        program.method(sheet, "Table", "GetAccessibleAt").with(row).with(column)
    };
    let calls = cells.map(ask).collect::<Vec<_>>();
    let replies = program.bus.all(calls)?;
    let paths = replies.iter().map(|reply| reply.get().and_then(path_of)).collect::<Option<Vec<_>>>();
    let Some(paths) = paths else { return Ok(None) };

    let calls = paths.iter().map(|path| program.whole_text(path)).collect::<Vec<_>>();
    let replies = program.bus.all(calls)?;
    Ok(replies.iter().map(|reply| reply.get::<String>()).collect())
}

/// How many rows or columns hold all that is used. No interface tells that, but the scroll bar reaches that far.
fn extent(program: &mut Program, sheet: &str, is_vertical: bool) -> io::Result<Option<usize>> {
    let Some((bar, area)) = super::toolkits::libreoffice::sheet_bar(program, sheet, is_vertical)? else {
        return Ok(None);
    };
    let Some(frozen) = frozen(program, sheet, &bar, area, is_vertical)? else { return Ok(None) };
    Ok(Some(bar.maximum as usize + 1 + frozen))
}

/// How many rows or columns the scroll bar does not count.
fn frozen(
    program: &mut Program,
    sheet: &str,
    bar: &Bar,
    bar_area: Area,
    is_vertical: bool,
) -> io::Result<Option<usize>> {
    let extents = program.bus.call(program.extents(sheet))?;
    let Some(pane) = program.area(&extents) else { return Ok(None) };
    let gap = if is_vertical { bar_area.bottom() - pane.bottom() } else { bar_area.right() - pane.right() };
    let mut line_at = |point| -> io::Result<Option<i32>> {
        let Some(cell) = program.child_at(sheet, point)? else { return Ok(None) };
        let position = program.get(&cell, "TableCell", "Position")?.property::<(i32, i32)>();
        Ok(position.map(|(row, column)| if is_vertical { row } else { column }))
    };
    let Some(first) = line_at((pane.x + 1, pane.y + 1))? else { return Ok(None) };
    Ok(match first - bar.value as i32 {
        before @ 1.. => Some(before as usize),
        _ if gap > FROZEN_GAP || first < bar.value as i32 => {
            line_at((pane.right() - 2, pane.bottom() - 2))?.map(|last| last as usize + 1)
        }
        _ => Some(0),
    })
}
