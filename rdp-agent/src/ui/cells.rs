//! Finding a cell by its address, or by its row and column, without walking its table.

use rdp_agent_protocol::Result;
use rdp_agent_protocol::ui::{Column, Name, Part, Role, cell_address};

use super::backend::Backend as _;
use super::look::{FoundElement, Look};
use super::search::Place;
use super::table;
use super::tree::WindowTree;

impl Look<'_> {
    /// The cells that a selector's part stands for, in the tables among `scope`. Each comes in a tree of its own.
    pub fn addressed_cells(&mut self, trees: &mut Vec<WindowTree>, scope: &[Place], part: &Part) -> Result<Vec<Place>> {
        let (row, column, is_by_name) = match &part.name {
            Some(Name::Cell { row, column }) => (*row, column.clone(), false),
            Some(Name::Exact(name)) if let Some((row, column)) = cell_address(name) => {
                (row, Column::Index(column), true)
            }
            _ => return Ok(Vec::new()),
        };
        let name = if is_by_name { part.name.clone() } else { None };
        let rest = Part { name, ..part.clone() };
        let mut cells = Vec::new();
        for &(at, table) in scope {
            let node = trees[at].node(table);
            // A sheet's cells are named after their addresses, but no walk has them.
            let is_a_sheet = node.omitted > 0 && trees[at].inside(table).is_empty();
            if matches!(node.role, Role::Table | Role::Tree)
                && (is_a_sheet || !is_by_name)
                && let Some(cell) = self.cell(&trees[at], table, row, &column)?
                && rest.describes(cell.node())
            {
                cells.push((trees.len(), cell.index));
                trees.push(cell.tree);
            }
        }
        Ok(cells)
    }

    fn cell(&mut self, tree: &WindowTree, table: usize, row: u32, column: &Column) -> Result<Option<FoundElement>> {
        let handle = &tree.elements[table].handle;
        let number = self.node_with_ref(tree, table).number;
        let column = match column {
            Column::Index(index) => *index as usize,
            Column::Heading(heading) => {
                let own = self.backend.headings(&tree.window, handle)?;
                let headings = own.unwrap_or_else(|| table::grid(tree, table).headers);
                let Some(index) = column_of(&headings, heading) else { return Ok(None) };
                index
            }
        };
        if let Some(cell) = self.backend.cell(&tree.window, handle, row, column as u32)? {
            let tree = self.walk_with(&tree.window, None, Some(cell.clone()), false, self.max_nodes)?;
            let index = tree.everything().find(|index| tree.elements[*index].handle == cell);
            return Ok(index.map(|index| FoundElement { tree, index }));
        }
        let FoundElement { tree, index: table } = self.revisit(number, true, false)?;
        let row = table::data_rows(&tree, table).nth(row as usize);
        let index = row.and_then(|row| table::cell_elements(&tree, row).nth(column));
        Ok(index.map(|index| FoundElement { tree, index }))
    }
}

/// The one column with that heading.
fn column_of(headings: &[String], wanted: &str) -> Option<usize> {
    let wanted = Name::Exact(wanted.to_owned());
    let mut columns = (0..headings.len()).filter(|column| wanted.matches(&headings[*column]));
    let first = columns.next()?;
    if columns.next().is_some() { None } else { Some(first) }
}
