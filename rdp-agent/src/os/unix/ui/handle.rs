//! How an object is known from one request to the next.

use std::hash::{Hash, Hasher};
use std::io;
use std::sync::Arc;

use rdp_agent_protocol::ui::Role;

use super::bus::path_of;
use super::program::Program;

/// An object of the program that owns the window.
#[derive(Clone, Debug, Default)]
pub struct Handle {
    pub(super) path: Arc<str>,
    /// The table and the row that it is in. AT-SPI's tables have no objects for rows, so a row has its table's own path.
    pub(super) row: Option<(Arc<str>, i32)>,
    /// For an object that its toolkit makes anew whenever it is asked for, so that its path means nothing later.
    pub(super) route: Option<Route>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Route {
    /// The cell of its row in this column.
    Cell(i32),
    /// The heading of a column.
    Header { table: Arc<str>, column: i32 },
    /// Child by child, from a list or a tree.
    Item { container: Arc<str>, indices: Vec<i32>, role: Role },
}

impl Handle {
    pub(super) fn at(path: &str) -> Self {
        Self { path: path.into(), row: None, route: None }
    }

    pub(super) fn of_row(table: &Arc<str>, row: i32) -> Self {
        Self { path: table.clone(), row: Some((table.clone(), row)), route: None }
    }

    pub(super) fn of_cell(path: &str, table: &Arc<str>, row: i32, column: i32) -> Self {
        Self { path: path.into(), row: Some((table.clone(), row)), route: Some(Route::Cell(column)) }
    }

    pub(super) fn as_row(&self) -> Option<i32> {
        self.row.as_ref().filter(|(table, _)| *table == self.path).map(|(_, row)| *row)
    }

    /// The same with the path that it has now. `None` if there is nothing in its place any more.
    pub(super) fn renewed(&self, program: &mut Program) -> io::Result<Option<Self>> {
        let path = match (&self.route, &self.row) {
            (Some(Route::Cell(column)), Some((table, row))) => super::tables::cell_at(program, table, *row, *column)?,
            (Some(Route::Header { table, column }), _) => {
                let call = program.method(table, "Table", "GetColumnHeader").with(*column);
                program.bus.call(call)?.get().and_then(path_of)
            }
            (Some(Route::Item { container, indices, .. }), _) => {
                let mut path = Some(container.to_string());
                for index in indices {
                    let Some(parent) = path else { break };
                    let call = program.method(&parent, "Accessible", "GetChildAtIndex").with(*index);
                    path = program.bus.call(call)?.get().and_then(path_of);
                }
                path
            }
            _ => return Ok(Some(self.clone())),
        };
        Ok(path.map(|path| Self { path: path.into(), ..self.clone() }))
    }

    fn identity(&self) -> impl Hash + Eq {
        (self.route.is_none().then_some(&self.path), &self.row, &self.route)
    }
}

impl PartialEq for Handle {
    fn eq(&self, other: &Self) -> bool {
        self.identity() == other.identity()
    }
}

impl Eq for Handle {}

impl Hash for Handle {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.identity().hash(hasher);
    }
}
