//! A table, list or tree as rows of texts.

use rdp_agent_protocol::ui::{ElementState, Grid, GridRow, Node, Query, Role};
use rdp_agent_protocol::{Failure, FailureKind, Result};

use super::backend::Backend as _;
use super::look::{FoundElement, Look};
use super::tree::WindowTree;

impl Look<'_> {
    pub fn table(&mut self, query: &Query) -> Result<Grid> {
        let mut element = self.one(query)?;
        let lists = |node: &Node| matches!(node.role, Role::Table | Role::List | Role::Tree | Role::ComboBox);
        // A heading stands for its table, which often has no name.
        if element.node().role == Role::ColumnHeader {
            let table = element.tree.ancestors(element.index).find(|outer| lists(element.tree.node(*outer)));
            element.index = table.unwrap_or(element.index);
        }
        if element.node().role == Role::Table
            && let Some(sheet) = self.backend.sheet(element.window(), element.handle(), &self.limit)?
        {
            return Ok(sheet);
        }
        let FoundElement { tree, index } = self.rewalk_with_hidden(&element)?;
        if !lists(tree.node(index)) {
            let message =
                format!("{} is a {:?}, not a table, list, tree or combo box", query.label, tree.node(index).role);
            return Err(Failure::new(FailureKind::ActionUnsupported, message));
        }
        let is_complete = self.cut().is_none() && tree.node(index).omitted == 0;
        Ok(Grid { is_complete, ..grid(&tree, index) })
    }

    /// The same element with everything in it, shown or not.
    pub fn rewalk_with_hidden(&mut self, element: &FoundElement) -> Result<FoundElement> {
        self.revisit(self.node_with_ref(&element.tree, element.index).number, true, false)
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
    // If the rows have headings of their own, the first heading is only the corner above those.
    let all_headings = tree.inside(table).filter(|index| tree.node(*index).role == Role::ColumnHeader).count();
    let has_row_headings = all_headings > headers.len();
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
    let cells = cell_elements(tree, row).map(|cell| text(tree, cell)).collect::<Vec<_>>();
    let name = &tree.node(row).name;
    if cells.len() > 1 || name.is_empty() { cells } else { vec![name.clone()] }
}

/// The field that a cell holds, if it holds exactly one.
pub fn only_field(tree: &WindowTree, cell: usize) -> Option<usize> {
    let is_a_field = |index: &usize| matches!(tree.node(*index).role, Role::Edit | Role::Spinner);
    let mut fields = tree.inside(cell).filter(is_a_field);
    let first = fields.next()?;
    if fields.next().is_some() { None } else { Some(first) }
}

fn text(tree: &WindowTree, cell: usize) -> String {
    // A web page names a cell after the label of the field in it.
    if let Some(field) = only_field(tree, cell) {
        return shown_text(tree.node(field));
    }
    let own_text = shown_text(tree.node(cell));
    if !own_text.is_empty() {
        return own_text;
    }
    let leaves = tree.inside(cell).filter(|index| tree.inside(*index).is_empty());
    let texts = leaves.map(|index| shown_text(tree.node(index))).filter(|text| !text.is_empty());
    texts.collect::<Vec<_>>().join(" ")
}

/// A password gives nothing, and a check box without a text gives `true` or `false`.
fn shown_text(node: &Node) -> String {
    if node.is(ElementState::Password) {
        return String::new();
    }
    let has_a_mark = node.is(ElementState::Checked) || node.is(ElementState::Unchecked);
    if has_a_mark && node.text().is_empty() {
        return node.is(ElementState::Checked).to_string();
    }
    node.text().to_owned()
}
