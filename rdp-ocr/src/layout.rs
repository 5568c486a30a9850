//! How lines stand to each other: rows, and the order of reading.

use crate::{Line, Rect};

/// Top to bottom, and left to right among things that are level with each other.
pub fn sort_for_reading<T>(things: &mut [T], area: impl Fn(&T) -> Rect) {
    rows(things, &area);
}

/// Sorts things for reading, and gives each row.
pub fn rows<'a, T>(things: &'a mut [T], area: &impl Fn(&T) -> Rect) -> Vec<&'a [T]> {
    // Twice the middle, to keep the half pixels.
    let level = |area: Rect| area.y + area.bottom();
    things.sort_by_key(|thing| (level(area(thing)), area(thing).x));
    let mut rows = Vec::new();
    let mut rest = things;
    while let Some(first) = rest.first().map(area) {
        let is_level = |thing: &&T| {
            let other = area(thing);
            let taller = first.height.max(other.height);
            let shorter = first.height.min(other.height);
            level(other) - level(first) <= taller.min(shorter * 3 / 2)
        };
        let length = rest.iter().take_while(is_level).count();
        let row = std::mem::take(&mut rest);
        let (row, after) = row.split_at_mut(length);
        row.sort_by_key(|thing| area(thing).x);
        rows.push(&*row);
        rest = after;
    }
    rows
}

/// The lines as text: a line break between rows, and a tab between lines that stand side by side.
pub fn text(mut lines: Vec<Line>) -> String {
    let row = |row: &[Line]| row.iter().map(Line::text).collect::<Vec<_>>().join("\t");
    rows(&mut lines, &|line| line.area).into_iter().map(row).collect::<Vec<_>>().join("\n")
}
