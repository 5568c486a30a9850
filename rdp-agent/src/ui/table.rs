//! A table, list or tree as rows of texts.

use rdp_agent_protocol::ui::{ElementState, Grid, GridRow, Node, Query, Role};
use rdp_agent_protocol::{Failure, FailureKind, Result};

use super::backend::Backend as _;
use super::look::{FoundElement, Look};
use super::tree::WindowTree;

impl Look<'_> {
    pub fn table(&mut self, query: &Query) -> Result<Grid> {
        let spot = self.one(query)?;
        if spot.node().role == Role::Table
            && let Some(sheet) = self.backend.sheet(spot.window(), spot.handle(), &self.limit)?
        {
            return Ok(sheet);
        }
        let FoundElement { tree, index } = self.unfolded(&spot)?;
        let lists = |node: &Node| matches!(node.role, Role::Table | Role::List | Role::Tree | Role::ComboBox);
        if !lists(tree.node(index)) {
            let message =
                format!("{} is a {:?}, not a table, list, tree or combo box", query.label, tree.node(index).role);
            return Err(Failure::new(FailureKind::ActionUnsupported, message));
        }
        let is_complete = self.cut().is_none() && tree.node(index).omitted == 0;
        Ok(Grid { is_complete, ..grid(&tree, index) })
    }

    /// The same element with everything in it, shown or not.
    pub fn unfolded(&mut self, spot: &FoundElement) -> Result<FoundElement> {
        self.revisit(self.tell(&spot.tree, spot.index).number, true, false)
    }
}

/// What there is to choose from in a container.
pub fn items(tree: &WindowTree, container: usize) -> impl Iterator<Item = usize> {
    let is_item = |role: Role| role.is_row() || matches!(role, Role::MenuItem | Role::Tab | Role::RadioButton);
    tree.inside(container).filter(move |index| is_item(tree.node(*index).role))
}

/// A row with nothing but headings. Others may begin with one of their own, which is no cell.
fn is_of_headings(tree: &WindowTree, row: usize) -> bool {
    !tree.inside(row).is_empty() && tree.children(row).all(|child| tree.node(child).role == Role::ColumnHeader)
}

pub fn headers(tree: &WindowTree, table: usize) -> impl Iterator<Item = usize> {
    let heads_a_column =
        move |index: usize| tree.row_of(index).is_none_or(|row| row < table || is_of_headings(tree, row));
    tree.inside(table).filter(move |index| tree.node(*index).role == Role::ColumnHeader && heads_a_column(*index))
}

/// The rows below the headings.
pub fn data_rows(tree: &WindowTree, table: usize) -> impl Iterator<Item = usize> {
    items(tree, table).filter(move |row| match tree.node(*row).role {
        Role::MenuItem => tree.node(table).role == Role::ComboBox,
        role => role.is_row() && !is_of_headings(tree, *row),
    })
}

pub fn grid(tree: &WindowTree, table: usize) -> Grid {
    let mut headers = headers(tree, table).map(|index| tree.node(index).name.clone()).collect::<Vec<_>>();
    let row = |row| GridRow { cells: cells(tree, row), is_selected: tree.node(row).is(ElementState::Selected) };
    let rows = data_rows(tree, table).map(row).collect::<Vec<_>>();
    // The corner above the rows' own headings.
    let has_row_headings =
        tree.inside(table).filter(|index| tree.node(*index).role == Role::ColumnHeader).count() > headers.len();
    if has_row_headings && rows.first().is_some_and(|row| row.cells.len() + 1 == headers.len()) {
        headers.remove(0);
    }
    Grid { headers, rows, is_complete: true }
}

pub fn cell_elements(tree: &WindowTree, row: usize) -> impl Iterator<Item = usize> {
    let is_a_cell = |role: Role| !role.is_row() && !matches!(role, Role::Image | Role::ScrollBar | Role::ColumnHeader);
    tree.children(row).filter(move |child| is_a_cell(tree.node(*child).role))
}

pub fn cells(tree: &WindowTree, row: usize) -> Vec<String> {
    match cell_elements(tree, row).map(|cell| text(tree, cell)).collect::<Vec<_>>() {
        cells if cells.len() > 1 || tree.node(row).name.is_empty() => cells,
        _ => vec![tree.node(row).name.clone()],
    }
}

/// The field that a cell holds, if it holds exactly one.
pub fn only_field(tree: &WindowTree, cell: usize) -> Option<usize> {
    let is_a_field = |index: &usize| matches!(tree.node(*index).role, Role::Edit | Role::Spinner);
    let mut fields = tree.inside(cell).filter(is_a_field);
    fields.next().filter(|_| fields.next().is_none())
}

fn text(tree: &WindowTree, cell: usize) -> String {
    let shown = |node: &Node| match node.text() {
        _ if node.is(ElementState::Password) => String::new(),
        "" if node.is(ElementState::Checked) || node.is(ElementState::Unchecked) => {
            node.is(ElementState::Checked).to_string()
        }
        text => text.to_owned(),
    };
    let is_a_leaf = |index: &usize| tree.inside(*index).is_empty();
    let leaves = tree.inside(cell).filter(is_a_leaf).map(|index| shown(tree.node(index)));
    // A web page names a cell after the label of the field in it.
    if let Some(field) = only_field(tree, cell) {
        return shown(tree.node(field));
    }
    match shown(tree.node(cell)) {
        own if own.is_empty() => leaves.filter(|text| !text.is_empty()).collect::<Vec<_>>().join(" "),
        own => own,
    }
}
