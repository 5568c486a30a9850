//! Finding where text is, with PP-OCR's detector. Screen text is level, so boxes are never rotated.

use rten::Model;
use rten_tensor::prelude::*;

use crate::runtime::infer;
use crate::{Area, Cancel, Picture, Result};

/// The network halves its input five times.
const STRIDE: u32 = 32;
const TEXT_PROBABILITY: f32 = 0.3;
const BOX_PROBABILITY: f32 = 0.5;
/// The network marks a shrunken core of each line. This restores the line, as in the DBNet paper.
const UNCLIP_RATIO: f32 = 1.6;
/// The most pixels in one run, which bounds its memory. Larger areas go through in overlapping strips.
const STRIP_PIXELS: u32 = 2_200_000;
const STRIP_OVERLAP: u32 = 32;

pub(crate) fn detect(model: &Model, picture: &Picture<'_>, area: Area, cancel: &Cancel) -> Result<Vec<Area>> {
    let width = area.width.next_multiple_of(STRIDE);
    let strip_rows = (STRIP_PIXELS / width / STRIDE * STRIDE).max(4 * STRIP_OVERLAP);
    let mut map = Vec::with_capacity(area.width as usize * area.height as usize);
    let mut done = 0;
    while done < area.height {
        cancel.check()?;
        let top = done.saturating_sub(STRIP_OVERLAP);
        let rows = strip_rows.min(area.height - top);
        let pixel = |x: u32, y: u32| picture.pixel(area.x + x.min(area.width - 1), area.y + top + y.min(rows - 1));
        let output = infer::<4>(model, width, rows.next_multiple_of(STRIDE), pixel)?.to_vec();
        let end = if top + rows == area.height { area.height } else { top + rows - STRIP_OVERLAP };
        let kept = output.chunks(width as usize).take((end - top) as usize).skip((done - top) as usize);
        kept.for_each(|row| map.extend_from_slice(&row[..area.width as usize]));
        done = end;
    }
    Ok(cores(&map, area.width).into_iter().filter_map(|core| line_around(core, &map, area)).collect())
}

/// The boxes around connected patches of likely text.
fn cores(map: &[f32], width: u32) -> Vec<Area> {
    let height = (map.len() / width as usize) as u32;
    let index = |x: u32, y: u32| y as usize * width as usize + x as usize;
    let mut unvisited = map.iter().map(|probability| *probability > TEXT_PROBABILITY).collect::<Vec<_>>();
    let (mut cores, mut frontier) = (Vec::new(), Vec::new());
    for (x, y) in (0..height).flat_map(|y| (0..width).map(move |x| (x, y))) {
        if !std::mem::take(&mut unvisited[index(x, y)]) {
            continue;
        }
        let (mut left, mut right, mut bottom) = (x, x, y);
        frontier.push((x, y));
        while let Some((x, y)) = frontier.pop() {
            (left, right, bottom) = (left.min(x), right.max(x), bottom.max(y));
            for y in y.saturating_sub(1)..height.min(y + 2) {
                for x in x.saturating_sub(2)..width.min(x + 3) {
                    if std::mem::take(&mut unvisited[index(x, y)]) {
                        frontier.push((x, y));
                    }
                }
            }
        }
        cores.push(Area::from_edges(left, y, right + 1, bottom + 1));
    }
    cores
}

fn line_around(core: Area, map: &[f32], area: Area) -> Option<Area> {
    let rows = map.chunks(area.width as usize).skip(core.y as usize).take(core.height as usize);
    let total = rows.flat_map(|row| &row[core.x as usize..core.right() as usize]).sum::<f32>();
    let (width, height) = (core.width as f32, core.height as f32);
    if width.min(height) < 3.0 || total / (width * height) < BOX_PROBABILITY {
        return None;
    }
    let margin = (UNCLIP_RATIO * width * height / (2.0 * (width + height))).round() as u32;
    let (right, bottom) = (area.width.min(core.right() + margin), area.height.min(core.bottom() + margin));
    let line = Area::from_edges(core.x.saturating_sub(margin), core.y.saturating_sub(margin), right, bottom);
    Some(Area { x: area.x + line.x, y: area.y + line.y, ..line })
}
