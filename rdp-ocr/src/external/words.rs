//! Putting what was read back on its ink, as words and lines.

use super::engine::Mark;
use super::ink::{Ink, enclose};
use super::punctuation;
use crate::{Glyph, Line, Rect};

/// Gives each word the ink between the gaps that its spaces stand for.
pub(crate) fn place(marks: &[Mark], ink: &Ink, blobs: &[Rect]) -> Vec<Line> {
    let words = marks.split(|mark| mark.character == ' ').filter(|word| !word.is_empty()).collect::<Vec<_>>();
    let whole = enclose(blobs);
    let edges = word_edges(&words, blobs, whole);
    let spans = edges.as_chunks::<2>().0;
    let advances = words.iter().flat_map(|word| word.windows(2)).map(|pair| pair[1].centre - pair[0].centre);
    let pitch = advances.clone().sum::<f32>() / advances.count().max(1) as f32;

    let mut lines = Vec::<Vec<Glyph>>::new();
    let capital = ink.metrics().capital;
    // In a fixed-width font a space is as wide as a letter.
    let widest_space =
        if is_proportional(marks, blobs, capital) { 0.9 * capital } else { (1.6 * pitch).max(0.9 * capital) };
    for (word, [left, right]) in words.iter().zip(spans) {
        // Items of a menu or a toolbar stand further apart than words do.
        let is_space = |last: &&Glyph| {
            let narrow =
                [last.character, word[0].character].into_iter().filter(|edge| ".,:;!'()1".contains(*edge)).count();
            (left.saturating_sub(last.right) as f32) < widest_space + 0.4 * pitch * narrow as f32
        };
        let last_glyph = lines.last().and_then(|line| line.last());
        let space_start = last_glyph.filter(is_space).map(|last| last.right);
        match (space_start, lines.last_mut()) {
            (Some(end), Some(line)) => line.push(Glyph {
                character: ' ',
                left: end,
                right: *left,
                confidence: 1.0,
                rival: None,
                is_clipped: false,
            }),
            _ => lines.push(Vec::new()),
        }
        let edge = |at: usize| match at {
            0 => *left,
            _ if at == word.len() => *right,
            _ => (word[at - 1].centre.midpoint(word[at].centre).round() as u32).clamp(*left, *right),
        };
        let glyph = |(at, mark): (usize, &Mark)| Glyph {
            character: mark.character,
            left: edge(at),
            right: edge(at + 1),
            confidence: mark.confidence,
            rival: None,
            is_clipped: false,
        };
        let line = lines.len() - 1;
        lines[line].extend(word.iter().enumerate().map(glyph));
    }
    let line = |glyphs: Vec<Glyph>| {
        let columns = glyphs.first()?.left..glyphs.last()?.right;
        let inked_rows = if ink.is_cluttered { None } else { ink.rows_in(columns.clone()) };
        let area = Rect::spanning(columns, inked_rows.unwrap_or(whole.rows()));
        Some(Line::new(area, glyphs))
    };
    lines.into_iter().filter_map(line).collect()
}

/// The left and the right edge of each word in turn. `whole` is the box around all the blobs.
fn word_edges(words: &[&[Mark]], blobs: &[Rect], whole: Rect) -> Vec<u32> {
    let mut edges = vec![whole.x];
    for pair in words.windows(2) {
        let before = pair[0][pair[0].len() - 1].centre;
        let after = pair[1][0].centre;
        let middle = before.midpoint(after) as u32;
        let between = punctuation::widest_gap(blobs, before, after).unwrap_or(middle..middle);
        let least = edges[edges.len() - 1];
        edges.extend([between.start, between.end].map(|edge| edge.clamp(least, whole.right())));
    }
    edges.push(whole.right());
    edges
}

/// Whether an `i` or an `l` is a bare stem. A fixed-width font gives them serifs, to fill their room.
fn is_proportional(marks: &[Mark], blobs: &[Rect], capital: f32) -> bool {
    let mut stems =
        blobs.iter().filter(|blob| blob.width as f32 <= 0.25 * capital && blob.height as f32 >= 0.7 * capital);
    let is_letter = |stem: &Rect| {
        marks
            .iter()
            .any(|mark| "il".contains(mark.character) && (stem.center().x as f32 - mark.centre).abs() < 0.4 * capital)
    };
    stems.any(is_letter)
}
