//! Rows of check boxes or radio buttons whose labels are not on their right, as in `Yes ( ) No ( )`.

use super::{Control, Kind};

/// A mark and the texts beside it, by their places among the controls.
#[derive(Clone, Copy)]
pub(super) struct Beside {
    pub mark: usize,
    pub before: Option<usize>,
    pub after: Option<usize>,
}

/// Where the labels come first, takes from each mark the text on its right.
pub(super) fn without_next_labels(controls: &[Control], mut marks: Vec<Beside>) -> Vec<Beside> {
    for mark in marks.iter_mut().filter(|mark| mark.before.is_some()) {
        mark.after.take_if(|after| is_a_remark(&controls[*after]));
    }
    let follows_none = |own: &Beside| own.before.is_some() && marks.iter().all(|other| other.after != own.before);
    let rows = marks.iter().filter(|mark| follows_none(mark)).map(|first| row_from(&marks, *first));
    let mirrored = rows.filter(|row| has_labels_first(controls, row)).flatten().collect::<Vec<_>>();
    for mark in marks.iter_mut().filter(|mark| mirrored.iter().any(|other| other.mark == mark.mark)) {
        mark.after = None;
    }
    marks
}

/// In `Orders [ ] [ ] [ ]`, the label does not tell which mark is meant, so it must match them all.
pub(super) fn name_bare_rows(controls: &mut [Control]) {
    let is_a_mark = |control: &Control| matches!(control.kind, Kind::CheckBox | Kind::RadioButton);
    let mut bare =
        (0..controls.len()).filter(|at| is_a_mark(&controls[*at]) && controls[*at].label.is_none()).collect::<Vec<_>>();
    bare.sort_by_key(|at| controls[*at].area.x);
    for at in bare {
        let Control { kind, area, .. } = controls[at];
        let on_its_left =
            controls.iter().filter(|other| other.area.is_level_with(area) && other.area.right() <= area.x);
        let neighbour = on_its_left.max_by_key(|other| other.extent().right()).filter(|other| other.kind == kind);
        controls[at].label = neighbour.and_then(|mark| mark.label.clone().filter(|label| label.area.x < mark.area.x));
    }
}

fn is_a_remark(text: &Control) -> bool {
    text.name().starts_with('(') && text.name().ends_with(')')
}

/// The marks from the first on, each of which shares a text with the one before.
fn row_from(marks: &[Beside], first: Beside) -> Vec<Beside> {
    let next = |own: &Beside| marks.iter().copied().find(|other| own.after.is_some() && other.before == own.after);
    std::iter::successors(Some(first), next).take(marks.len()).collect()
}

/// The gaps around the texts tell that. Where they are even, it is told by a row that ends in a mark.
fn has_labels_first(controls: &[Control], row: &[Beside]) -> bool {
    let ends_in_a_mark = row.last().is_some_and(|last| last.after.is_none());
    let leans_right = |[left, right]: &[Beside; 2]| {
        left.after.is_some_and(|text| {
            let text = controls[text].area;
            let gap_to = |side: &Beside| text.gaps_to(controls[side.mark].area).0;
            let leeway = text.height / 2;
            if ends_in_a_mark { gap_to(right) <= gap_to(left) + leeway } else { gap_to(right) + leeway < gap_to(left) }
        })
    };
    row.len() > 1 && row.array_windows().all(leans_right)
}
