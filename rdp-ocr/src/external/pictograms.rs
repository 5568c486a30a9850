//! Telling an icon, a check box or a radio button from the glyphs beside it.

use super::engine::Mark;
use crate::Rect;
use crate::text::is_wide;

/// Glyphs that are as large and square as an icon.
const LARGE_SIGNS: &str = "@$£€&%";

/// Whether a cluster of blobs is a picture, going by its shape beside the others and by what was read from it.
/// Taking a glyph for an icon would change the text without a trace, so a doubtful cluster counts as text.
pub(crate) fn is_icon(cluster: Rect, blobs: &[Rect], marks: &[Mark]) -> bool {
    let is_squarish = 3 * cluster.width > 2 * cluster.height && 3 * cluster.width < 5 * cluster.height;
    if !is_squarish {
        return false;
    }

    let others = blobs.iter().filter(|blob| !blob.overlaps(cluster));
    let gaps = others.clone().map(|blob| blob.union(cluster).width - blob.width - cluster.width);
    let clearance = gaps.min().unwrap_or(0);

    let mut bottoms = others.clone().map(|blob| blob.bottom()).collect::<Vec<_>>();
    bottoms.sort_unstable();
    let Some(&baseline) = bottoms.get(bottoms.len() / 2) else { return false };

    let mut heights = others.map(|blob| blob.height).filter(|height| 3 * height > cluster.height).collect::<Vec<_>>();
    heights.sort_unstable();
    let Some(&text_height) = heights.get(heights.len() * 3 / 4) else { return false };

    let relative_size = cluster.height as f32 / text_height as f32;
    let is_off_line = baseline.abs_diff(cluster.bottom()) > 1 + cluster.height / 24;
    let overhangs = cluster.bottom() > baseline && cluster.y + text_height + 1 < baseline;
    let stands_out = overhangs && clearance >= 3;

    let columns = cluster.x as f32 - 1.5..cluster.right() as f32 + 1.5;
    let read = marks.iter().filter(|mark| mark.character != ' ' && columns.contains(&mark.centre)).collect::<Vec<_>>();
    // An icon is often read as the only Han character of its line.
    let is_stray =
        |mark: &Mark| is_wide(mark.character) && marks.iter().filter(|mark| is_wide(mark.character)).count() == 1;
    match read.as_slice() {
        [mark] if is_pictogram(mark.character) => true,
        [mark] if stands_out && !mark.character.is_ascii_digit() && !LARGE_SIGNS.contains(mark.character) => {
            relative_size >= if is_stray(mark) { 1.45 } else { 1.25 }
        }
        _ if 3 * clearance < text_height => false,
        [] => relative_size >= 1.1,
        marks if !is_off_line && marks.iter().any(|mark| mark.character.is_ascii_digit()) => false,
        // A radio button or a magnifier, which unlike the letter does not stand on the line.
        [mark] if "Oo0CQ".contains(mark.character) && 10 * cluster.width >= 9 * cluster.height && is_off_line => {
            mark.character != 'Q' || relative_size >= 1.3
        }
        [mark] if mark.confidence < 0.7 || is_stray(mark) && mark.confidence < 0.9 => relative_size >= 1.2,
        [mark] => {
            let may_be_large =
                mark.character.is_numeric() || is_wide(mark.character) || LARGE_SIGNS.contains(mark.character);
            relative_size >= 1.55 && !may_be_large
        }
        marks => relative_size >= 1.4 && marks.iter().all(|mark| mark.confidence < 0.6),
    }
}

/// Whether a character is in Unicode's blocks of technical symbols, shapes, dingbats or emoji.
fn is_pictogram(character: char) -> bool {
    matches!(character, '\u{2300}'..='\u{23ff}' | '\u{2500}'..='\u{2bff}' | '\u{1f000}'..='\u{1faff}')
}
