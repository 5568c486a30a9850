//! Looking again at a check box or a radio button whose state the network has left in doubt.
//!
//! What the network says depends a little on where a control lies in its grid of cells. These looks place the grid by
//! the control, so they say the same wherever its window stands.

use rdp_types::Point;

use super::cells::{Family, Shape};
use super::network::Marker;
use super::{Control, Kind};
use crate::{Cancel, Picture, Result};

/// How far the grid is moved for each look. A cell has 4 pixels, and the coarsest layers have cells of 16.
const SHIFTS: [(i32, i32); 3] = [(0, 0), (6, 10), (11, 5)];
/// Each look costs as much as a tile of the screen.
const MOST_MARKS: usize = 4;

pub(super) fn at_doubtful_marks(
    marker: &Marker,
    picture: &Picture<'_>,
    controls: &mut [Control],
    zoom: u32,
    cancel: &Cancel,
) -> Result<()> {
    let is_doubtful = |control: &&mut Control| {
        matches!(control.kind, Kind::CheckBox | Kind::RadioButton) && control.states.is_checked.is_none()
    };
    for mark in controls.iter_mut().filter(is_doubtful).take(MOST_MARKS) {
        let Some(shape) = seen_anew(marker, picture, mark, zoom, cancel)? else { continue };
        let states = shape.states(mark.kind, None);
        mark.states.is_checked = states.is_checked;
        mark.states.is_mixed = states.is_mixed;
    }
    Ok(())
}

/// The mark's cells from all looks. `None` if one of them does not find it.
fn seen_anew(
    marker: &Marker,
    picture: &Picture<'_>,
    mark: &Control,
    zoom: u32,
    cancel: &Cancel,
) -> Result<Option<Shape>> {
    let middle = mark.area.center();
    let mut all = None::<Shape>;
    for (across, down) in SHIFTS {
        let cells = marker.mark_around(picture, Point { x: middle.x + across, y: middle.y + down }, zoom, cancel)?;
        let is_the_mark = |shape: &Shape| shape.family() == Family::Marks && mark.area.contains(shape.core().center());
        let Some(shape) = cells.shapes.into_iter().find(is_the_mark) else { return Ok(None) };
        match &mut all {
            Some(all) => all.absorb(&shape),
            None => all = Some(shape),
        }
    }
    Ok(all)
}
