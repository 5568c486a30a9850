//! Rows in which each text names the field before it, as in `[ 1 ] Hours [ 30 ] Minutes`.

use super::labels::is_after;
use super::{Control, Kind};

/// In heights of the text. The buttons of a spin box can stand in between.
const FURTHEST: u32 = 4;

/// A field and the text on its left, by their places among the controls.
pub(super) type Labelled = (usize, Option<usize>);

/// Gives the fields of such rows their units in place of the texts on their left. A first field keeps its label.
pub(super) fn name_by_units(controls: &[Control], fields: &mut [Labelled]) {
    for first in 0..fields.len() {
        // In `Width [ 10 ] Height [ 20 ] px`, the second text is as much of a label as the first.
        let label = fields[first].1;
        if label.is_some_and(|label| !controls[label].name().ends_with(':')) {
            continue;
        }
        let Some(row) = row_from(controls, fields, first).filter(|row| row.len() > 1) else { continue };
        // In `[ Search ]    Total [ 10 ] EUR`, the first text is too far off to be a unit like the last.
        let gap = |&(field, unit): &(usize, usize)| controls[fields[field].0].area.gaps_to(controls[unit].area).0;
        let last = &row[row.len() - 1];
        if row.iter().any(|pair| gap(pair) > 2 * gap(last) + controls[last.1].area.height / 2) {
            continue;
        }
        for (field, unit) in row.into_iter().skip(usize::from(label.is_some())) {
            fields[field].1 = Some(unit);
        }
    }
}

/// Each field from the first on, with its unit. `None` if the row ends in a field, so that its texts are labels.
fn row_from(controls: &[Control], fields: &[Labelled], first: usize) -> Option<Vec<(usize, usize)>> {
    let mut row = Vec::new();
    let mut next = Some(first);
    while let Some(field) = next.filter(|_| row.len() < fields.len()) {
        let unit = unit_of(controls, &controls[fields[field].0])?;
        row.push((field, unit));
        next = fields.iter().position(|(_, label)| *label == Some(unit));
    }
    Some(row)
}

fn unit_of(controls: &[Control], field: &Control) -> Option<usize> {
    let follows = |at: &usize| controls[*at].kind == Kind::Text && is_after(field.area, controls[*at].area, FURTHEST);
    let nearest = (0..controls.len()).filter(follows).min_by_key(|at| controls[*at].area.x)?;
    (field.kind == Kind::Field && !controls[nearest].name().ends_with(':')).then_some(nearest)
}
