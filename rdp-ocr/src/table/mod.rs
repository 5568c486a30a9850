//! Lines as the rows and cells of a grid, with or without rules.

mod columns;

use std::ops::Range;

pub use self::columns::{Columns, Heading};
use crate::external::ink::Paper;
use crate::rules::has_rule;
use crate::{Line, Picture, Rect, layout};

/// Above the noise of lossy compression, and below the faintest text.
const UNREAD_CONTRAST: i32 = 50;

/// What one row has in one column.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Cell {
    /// Empty for an empty cell.
    pub text: String,
    /// The box around the text; for an empty cell, where its row and its column's text cross.
    pub area: Rect,
    /// That of the least certain character; 0 for a cell that holds something which was not read.
    pub confidence: f32,
    /// Whether an edge cuts its text off, so that it may be misread.
    pub is_clipped: bool,
}

/// Arranges lines that were read from a picture. Every row has a cell for every column that holds any text.
pub fn table(picture: &Picture<'_>, lines: Vec<Line>) -> Vec<Vec<Cell>> {
    let mut lines = parted(picture, lines);
    let Some(whole) = lines.iter().map(|line| line.area).reduce(Rect::union) else { return Vec::new() };
    let rows = layout::rows(&mut lines, &|line| line.area);
    let (plain, spanning): (Vec<_>, Vec<_>) =
        rows.iter().copied().flatten().partition(|line| !spans_columns(line, &rows));
    let is_ruled = |gap: Range<u32>| has_rule(picture, Rect::spanning(gap, whole.rows()).clipped_to(picture.area()));
    let column_lines = if plain.is_empty() { spanning } else { plain };
    let columns = join_misaligned(merged_columns(column_lines), &rows, is_ruled);
    rows.iter().map(|row| cells(picture, row, &columns)).collect()
}

/// Parts the cells that stand so close together that they were read as one line, even if they do in every row.
fn parted(picture: &Picture<'_>, mut lines: Vec<Line>) -> Vec<Line> {
    let rows = layout::rows(&mut lines, &|line| line.area);
    let headings = rows.first().filter(|first| first.len() > 1 && are_headings(first));
    let columns = match headings.map(|headings| headings.iter().map(|line| line.area).collect::<Vec<_>>()) {
        Some(texts) => {
            let headings = texts.iter().map(|text| Heading { text: *text, left: text.x }).collect::<Vec<_>>();
            Columns::under(picture, &headings, lines.iter())
        }
        None => Columns::after_numbers(&lines),
    };
    lines.iter().flat_map(|line| columns.cut(line)).collect()
}

fn are_headings(row: &[Line]) -> bool {
    let is_heading = |line: &Line| {
        let first = line.glyphs.iter().find(|glyph| glyph.character.is_alphanumeric());
        first.is_some_and(|glyph| glyph.character.is_alphabetic())
    };
    row.iter().all(is_heading)
}

/// The length of the overlap, which is negative if there is a gap instead.
fn shared(a: &Range<u32>, b: &Range<u32>) -> i64 {
    i64::from(a.end.min(b.end)) - i64::from(a.start.max(b.start))
}

/// Whether more rows have several lines under this one than have one as wide: it is a title, or cells that ran together.
fn spans_columns(line: &Line, rows: &[&[Line]]) -> bool {
    let vote = |row: &&[Line]| {
        let mut overlaps =
            row.iter().map(|other| shared(&line.area.columns(), &other.area.columns())).filter(|shared| *shared > 0);
        match (overlaps.next(), overlaps.next()) {
            (_, Some(_)) => 1,
            (Some(shared), None) if 3 * shared >= 2 * i64::from(line.area.width) => -1,
            _ => 0,
        }
    };
    // Its own row votes against.
    rows.iter().map(vote).sum::<i32>() >= 0
}

/// The columns that the lines cover, from left to right, with those that overlap merged.
fn merged_columns(lines: Vec<&Line>) -> Vec<Range<u32>> {
    let mut columns = lines.into_iter().map(|line| line.area.columns()).collect::<Vec<_>>();
    columns.sort_by_key(|columns| columns.start);
    columns.dedup_by(|next, previous| {
        let overlaps = next.start < previous.end;
        if overlaps {
            previous.end = previous.end.max(next.end);
        }
        overlaps
    });
    columns
}

/// Joins a heading on the left of its column to the numbers on the right, and whatever else one pair of rules holds.
fn join_misaligned(
    mut columns: Vec<Range<u32>>,
    rows: &[&[Line]],
    is_ruled: impl Fn(Range<u32>) -> bool,
) -> Vec<Range<u32>> {
    let has_headings = are_headings(rows[0]);
    let ruled = columns.windows(2).filter(|pair| is_ruled(pair[0].end..pair[1].start)).count();
    // Most gaps have a rule, so one that has none is no border.
    let has_rules = ruled > 1 && 2 * ruled >= columns.len() - 1;
    let filled = |columns: &Range<u32>| {
        let is_filled = |row: &&[Line]| row.iter().any(|line| shared(columns, &line.area.columns()) > 0);
        rows.iter().map(is_filled).collect::<Vec<_>>()
    };
    columns.dedup_by(|next, previous| {
        let left = filled(previous);
        let right = filled(next);
        let is_heading = |filled: &[bool]| has_headings && filled[0] && !filled[1..].contains(&true);
        let share_a_row = left.iter().zip(&right).any(|(left, right)| *left && *right);
        let is_one = !share_a_row
            && !is_ruled(previous.end..next.start)
            && (has_rules || is_heading(&left) || is_heading(&right));
        if is_one {
            previous.end = next.end;
        }
        is_one
    });
    columns
}

fn cells(picture: &Picture<'_>, row: &[Line], columns: &[Range<u32>]) -> Vec<Cell> {
    let level = row.iter().map(|line| line.area).reduce(Rect::union).unwrap_or_default().rows();
    let empty = |columns: &Range<u32>| {
        let area = Rect::spanning(columns.clone(), level.clone()).clipped_to(picture.area());
        let paper = if area.is_empty() { None } else { Paper::under(picture, area, area) };
        let has_ink = paper.is_some_and(|paper| paper.contrast.abs() >= UNREAD_CONTRAST);
        Cell { text: String::new(), area, confidence: if has_ink { 0.0 } else { 1.0 }, is_clipped: false }
    };
    let mut cells = columns.iter().map(empty).collect::<Vec<_>>();
    for line in row {
        let column_of = |group: &Range<usize>| {
            let word = line.words_around(group.clone()).area.columns();
            (0..columns.len()).max_by_key(|at| shared(&columns[*at], &word)).unwrap_or(0)
        };
        for groups in line.groups().chunk_by(|a, b| column_of(a) == column_of(b)) {
            let words = line.words_around(groups[0].start..groups[groups.len() - 1].end);
            let cell = &mut cells[column_of(&groups[0])];
            if cell.text.is_empty() {
                *cell = Cell { text: words.text, area: words.area, confidence: words.confidence, is_clipped: false };
            } else {
                cell.text.push(' ');
                cell.text.push_str(&words.text);
                cell.area = cell.area.union(words.area);
                cell.confidence = cell.confidence.min(words.confidence);
            }
            cell.is_clipped |=
                groups.iter().any(|group| line.glyphs[group.clone()].iter().any(|glyph| glyph.is_clipped));
        }
    }
    cells
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each character takes 8x20 pixels. Two spaces part lines, and a bar is a rule.
    fn arranged(rows: &[&str]) -> Vec<String> {
        let rules = rows[0].match_indices('|').map(|(at, _)| 8 * at as u32 + 4).collect::<Vec<_>>();
        let image = image::RgbaImage::from_fn(400, 200, |x, _| [if rules.contains(&x) { 0 } else { 255 }; 4].into());
        let mut lines = Vec::new();
        for (row, y) in rows.iter().zip(0..) {
            for text in row.split('|').flat_map(|cell| cell.split("  ")).map(str::trim).filter(|text| !text.is_empty())
            {
                let x = (text.as_ptr().addr() - row.as_ptr().addr()) as u32;
                lines.push(Line::from_text(text, Rect::new(8 * x, 20 * y, 8 * text.len() as u32, 12)));
            }
        }
        let joined = |row: Vec<Cell>| row.into_iter().map(|cell| cell.text).collect::<Vec<_>>().join(";");
        table(&Picture::new(&image, 400, 200).unwrap(), lines).into_iter().map(joined).collect()
    }

    #[test]
    fn a_cell_that_is_cut_short_does_not_swallow_the_next() {
        let rows = ["Customer   Date     ", "Nordwind...5/25/2021", "Alpine T...6/30/2021", "Bo         7/1/2021 "];
        assert_eq!(arranged(&rows), ["Customer;Date", "Nordwind...;5/25/2021", "Alpine T...;6/30/2021", "Bo;7/1/2021"]);
    }

    #[test]
    fn empty_cells_keep_their_columns_and_headings_find_their_numbers() {
        let rows = [
            "Name       Qty         Debit    Credit",
            "Ann Lee         1   1 250,00          ",
            "Bo             12                 7,50",
            "                3       9,00          ",
        ];
        assert_eq!(arranged(&rows), ["Name;Qty;Debit;Credit", "Ann Lee;1;1 250,00;", "Bo;12;;7,50", ";3;9,00;"]);
        assert_eq!(arranged(&rows[1..]), ["Ann Lee;1;1 250,00;", "Bo;12;;7,50", ";3;9,00;"]);
    }

    #[test]
    fn an_amount_does_not_join_the_status_that_follows_it_in_every_row() {
        let rows = [
            "Name   Amount    Status",
            "Ann     1,250.00 Paid  ",
            "Bo          7.50 Open  ",
            "Cy         12.00 Paid  ",
        ];
        assert_eq!(arranged(&rows), ["Name;Amount;Status", "Ann;1,250.00;Paid", "Bo;7.50;Open", "Cy;12.00;Paid"]);
        assert_eq!(arranged(&rows[1..]), ["Ann;1,250.00;Paid", "Bo;7.50;Open", "Cy;12.00;Paid"]);
    }

    #[test]
    fn a_lone_credit_in_the_first_row_is_no_heading() {
        assert_eq!(
            arranged(&["Ann            7,50", "Bo     1,00       ", "Cy     2,00       "]),
            ["Ann;;7,50", "Bo;1,00;", "Cy;2,00;"]
        );
        assert_eq!(arranged(&["a |   7      ", "b |        8 ", "c |   9      "]), ["a;7;", "b;;8", "c;9;"]);
    }

    #[test]
    fn cells_that_ran_together_are_parted_and_rules_decide_where_there_are_any() {
        assert_eq!(
            arranged(&["Ann       Paid", "Bo        Open", "Christian Open", "Di        Paid"])[2],
            "Christian;Open"
        );
        assert_eq!(
            arranged(&["a    |7    |     ", "b    |     |    8", "c    |    9|     "]),
            ["a;7;", "b;;8", "c;9;"]
        );
    }
}
