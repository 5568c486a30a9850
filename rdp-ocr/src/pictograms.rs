//! Telling an icon, a check box or a radio button from the glyphs beside it.

use crate::Rect;
use crate::engine::Mark;
use crate::text::is_wide;

/// Whether a cluster of blobs is a picture, going by its shape beside the others and by what was made of it.
/// Taking a glyph for an icon would change the text without a trace, so doubt goes the other way.
pub(crate) fn is_icon(cluster: Rect, blobs: &[Rect], marks: &[Mark]) -> bool {
    let others = blobs.iter().filter(|blob| !blob.overlaps(cluster));
    let clearance =
        others.clone().map(|blob| blob.union(cluster).width - blob.width - cluster.width).min().unwrap_or(0);
    let mut feet = others.clone().map(|blob| blob.bottom()).collect::<Vec<_>>();
    feet.sort_unstable();
    let is_off_line =
        feet.get(feet.len() / 2).is_some_and(|usual| usual.abs_diff(cluster.bottom()) > 1 + cluster.height / 24);
    let mut heights = others.map(|blob| blob.height).filter(|height| 3 * height > cluster.height).collect::<Vec<_>>();
    heights.sort_unstable();
    let Some(tall) = heights.get(heights.len() * 3 / 4) else { return false };
    let size = cluster.height as f32 / *tall as f32;
    let is_squarish = 3 * cluster.width > 2 * cluster.height && 3 * cluster.width < 5 * cluster.height;

    let overhangs =
        feet.get(feet.len() / 2).is_some_and(|usual| cluster.bottom() > *usual && cluster.y + tall + 1 < *usual);
    let columns = cluster.x as f32 - 1.5..cluster.right() as f32 + 1.5;
    let read = marks.iter().filter(|mark| mark.character != ' ' && columns.contains(&mark.centre)).collect::<Vec<_>>();
    let is_pictogram = |mark: &Mark| matches!(mark.character, '\u{2300}'..='\u{23ff}' | '\u{2500}'..='\u{2bff}' | '\u{1f000}'..='\u{1faff}');
    let is_stray =
        |mark: &Mark| is_wide(mark.character) && marks.iter().filter(|mark| is_wide(mark.character)).count() == 1;
    is_squarish
        && match read.as_slice() {
            [mark] if is_pictogram(mark) => true,
            [mark]
                if overhangs
                    && clearance >= 3
                    && !mark.character.is_ascii_digit()
                    && !"@$£€&%".contains(mark.character) =>
            {
                size >= if is_stray(mark) { 1.45 } else { 1.25 }
            }
            _ if 3 * clearance < *tall => false,
            [] => size >= 1.1,
            marks if !is_off_line && marks.iter().any(|mark| mark.character.is_ascii_digit()) => false,
            // A radio button or a magnifier, which unlike the letter does not stand on the line.
            [mark] if "Oo0CQ".contains(mark.character) && 10 * cluster.width >= 9 * cluster.height && is_off_line => {
                mark.character != 'Q' || size >= 1.3
            }
            [mark] if mark.confidence < 0.7 || is_stray(mark) && mark.confidence < 0.9 => size >= 1.2,
            [mark] => {
                size >= 1.55
                    && !mark.character.is_numeric()
                    && !is_wide(mark.character)
                    && !"@$£€&%".contains(mark.character)
            }
            marks => size >= 1.4 && marks.iter().all(|mark| mark.confidence < 0.6),
        }
}
