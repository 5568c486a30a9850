use rdp_agent_protocol::ui::{Anchor, Area, Node, Outline, Query, Role, Window};
use rdp_types::anchor::Relation;

use super::backend::Seen;
use super::refs::Refs;
use super::tree::WindowTree;
use super::{anchors, outline, table};

/// Lines of depth, role, name and place.
fn tree(lines: &[(u32, Role, &str, (i32, i32))]) -> WindowTree {
    let seen = |(depth, role, name, (x, y)): &(u32, Role, &str, (i32, i32))| Seen {
        node: Node {
            depth: *depth,
            role: *role,
            name: (*name).to_owned(),
            area: Area::reported(*x, *y, 80, 20),
            ..Node::default()
        },
        ..Seen::default()
    };
    WindowTree::new(Window::default(), lines.iter().map(seen).collect(), true)
}

fn orders(first: &str) -> WindowTree {
    tree(&[
        (0, Role::Window, "", (0, 0)),
        (1, Role::Pane, "", (0, 0)),
        (2, Role::Table, "", (0, 0)),
        (3, Role::ColumnHeader, "Order", (0, 0)),
        (3, Role::Row, "", (0, 20)),
        (4, Role::Cell, first, (0, 20)),
        (4, Role::Button, "Cancel", (100, 20)),
        (3, Role::Row, "", (0, 40)),
        (4, Role::Cell, "B-2", (0, 40)),
        (1, Role::Text, "Net", (0, 100)),
        (1, Role::Button, "Edit", (100, 100)),
        (1, Role::Text, "Tax", (0, 125)),
    ])
}

#[test]
fn a_button_in_a_row_that_now_shows_another_order_is_another_element() {
    let refs = Refs::default();
    let number = |first, index| refs.number(orders(first).entry(index));
    assert_eq!([number("A-1", 6), number("A-1", 6), number("A-7", 6)], [1, 1, 2]);
    assert_eq!(number("A-1", 10), number("A-7", 10));
    refs.start_above(7);
    assert!(refs.entry(1).is_none());
    assert_eq!(number("A-1", 6), 8);
}

#[test]
fn an_outline_hoists_what_it_keeps_and_counts_what_it_cuts() {
    let outlined = |outline| outline::outlined(&orders("A-1"), 0, outline);
    let shallow = outlined(Outline { interactive: true, depth: Some(1), ..Outline::default() });
    assert_eq!(shallow, [(0, 0, 0), (2, 1, 6), (10, 1, 0)]);
    let skeleton = outlined(Outline { skeleton: true, ..Outline::default() });
    assert_eq!(skeleton, [(0, 0, 0), (2, 1, 6), (9, 1, 0), (10, 1, 0), (11, 1, 0)]);
    assert_eq!(outlined(Outline::default()).len(), 12);
}

#[test]
fn near_never_borrows_from_another_row_or_line() {
    let near = |anchor: &str, index| {
        let (mut matches, anchors) = (vec![(0, index)], vec![(Relation::Near, Anchor::Text(anchor.to_owned()))]);
        anchors::narrow(&[orders("A-1")], &Refs::default(), &mut matches, &Query { anchors, ..Query::default() })
            .unwrap();
        !matches.is_empty()
    };
    assert!(near("A-1", 6) && near("Net", 10));
    assert!(!near("B-2", 6) && !near("Tax", 10) && !near("Absent", 10));
}

#[test]
fn elements_are_placed_as_text_is() {
    let form = [
        (0, Role::Window, "", (0, 0)),
        (1, Role::Text, "Delete it?", (10, 100)),
        (1, Role::Button, "OK", (640, 100)),
        (1, Role::Button, "OK", (10, 140)),
    ];
    let narrowed = |tree, mut matches: Vec<_>, anchor: &str, max_distance| {
        let query =
            Query { anchors: vec![(Relation::Near, Anchor::Text(anchor.into()))], max_distance, ..Query::default() };
        let missing = anchors::narrow(&[tree], &Refs::default(), &mut matches, &query).unwrap();
        (matches, missing)
    };
    assert_eq!(narrowed(tree(&form), vec![(0, 2), (0, 3)], "Delete it?", None), (vec![(0, 3), (0, 2)], None));
    assert_eq!(narrowed(tree(&form), vec![(0, 2), (0, 3)], "Delete it?", Some(100)), (vec![(0, 3)], None));
    assert_eq!(narrowed(tree(&form), vec![(0, 2)], "Delte it?", None), (vec![], Some("Delte it?".to_owned())));
    assert_eq!(narrowed(orders("A-1"), vec![(0, 6)], "A-1", Some(30)).0, [(0, 6)]);
    assert_eq!(narrowed(orders("A-1"), vec![(0, 6)], "A-1", Some(10)).0, []);
}

#[test]
fn a_table_is_its_headers_and_the_texts_of_its_rows() {
    let grid = table::grid(&orders("A-1"), 2);
    assert_eq!(grid.headers, ["Order"]);
    assert_eq!(grid.rows.iter().map(|row| row.cells.join("|")).collect::<Vec<_>>(), ["A-1|Cancel", "B-2"]);
}
