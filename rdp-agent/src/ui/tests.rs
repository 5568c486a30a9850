use rdp_agent_protocol::ui::{Anchor, Area, Click, ElementAction, ElementState, Node, Outline, Query, Role, Window};
use rdp_types::Button;
use rdp_types::anchor::Relation;

use super::backend::Seen;
use super::plan::{Goal, plan};
use super::refs::Refs;
use super::tree::WindowTree;
use super::{aim, anchors, outline, table};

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
    let outlined = |outline| {
        let kept = outline::outlined(&orders("A-1"), 0, outline);
        kept.iter().map(|kept| (kept.index, kept.depth, kept.omitted)).collect::<Vec<_>>()
    };
    let shallow = outlined(Outline { interactive: true, depth: Some(1), ..Outline::default() });
    assert_eq!(shallow, [(0, 0, 0), (2, 1, 6), (10, 1, 0)]);
    let skeleton = outlined(Outline { skeleton: true, ..Outline::default() });
    assert_eq!(skeleton, [(0, 0, 0), (2, 1, 6), (9, 1, 0), (10, 1, 0), (11, 1, 0)]);
    assert_eq!(outlined(Outline::default()).len(), 12);
}

#[test]
fn near_never_borrows_from_another_row_or_line() {
    let near = |anchor: &str, index| {
        let mut matches = vec![(0, index)];
        let anchors = vec![(Relation::Near, Anchor::Text(anchor.to_owned()))];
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

/// The same, with each element's box and whether it is expanded.
fn placed(lines: &[(u32, Role, Option<Area>, Option<bool>)]) -> WindowTree {
    let seen = |&(depth, role, area, is_expanded): &(u32, Role, Option<Area>, Option<bool>)| {
        let mut node = Node { depth, role, area, ..Node::default() };
        if let Some(is_expanded) = is_expanded {
            node.states.either(is_expanded, ElementState::Expanded, ElementState::Collapsed);
        }
        Seen { node, ..Seen::default() }
    };
    let window = Window { area: Area { x: 0, y: 0, width: 800, height: 600 }, ..Window::default() };
    WindowTree::new(window, lines.iter().map(seen).collect(), true)
}

const WINDOW: (u32, Role, Option<Area>, Option<bool>) = (0, Role::Window, None, None);

#[test]
fn an_item_is_in_view_only_inside_its_open_list() {
    let item = |is_open, list, item| {
        let combo_box = (1, Role::ComboBox, Area::reported(500, 590, 90, 20), Some(is_open));
        aim::part_in_view(
            &placed(&[WINDOW, combo_box, (2, Role::List, list, None), (3, Role::ListItem, item, None)]),
            3,
        )
    };
    let list = Area::reported(500, 610, 90, 100);
    let below_the_window = Area::reported(500, 630, 90, 20);
    assert_eq!(item(true, list, below_the_window), below_the_window);
    assert_eq!(item(false, list, below_the_window), None);
    // As Qt reports the items of a closed list.
    assert_eq!(item(true, None, Area::reported(0, 25, 753, 25)), None);
    assert_eq!(item(true, list, Area::reported(0, 25, 753, 25)), None);
}

#[test]
fn a_click_on_a_row_avoids_the_rows_and_buttons_that_it_holds() {
    let points = |inner| {
        let row = (2, Role::TreeItem, Area::reported(0, 0, 200, 60), None);
        aim::points(&placed(&[WINDOW, (1, Role::Tree, Area::reported(0, 0, 200, 300), None), row, inner]), 2)
    };
    assert_eq!(points((3, Role::TreeItem, Area::reported(10, 20, 190, 40), None)), [(24, 8).into()]);
    assert_eq!(points((3, Role::Cell, Area::reported(0, 0, 200, 60), None))[0], (100, 30).into());
    assert_eq!(points((3, Role::Button, Area::reported(0, 0, 200, 60), None)), []);
}

#[test]
fn a_point_that_another_control_claims_is_not_taken_on_trust() {
    let is_shared = |role, y| {
        let pane = (1, Role::Pane, Area::reported(0, 0, 200, y + 20), None);
        let button = (1, Role::Button, Area::reported(0, 100, 80, 20), None);
        aim::is_shared(
            &placed(&[WINDOW, pane, (2, role, Area::reported(0, 100, 80, 20), None), button]),
            3,
            (40, 110).into(),
        )
    };
    assert!(is_shared(Role::CheckBox, 100) && is_shared(Role::Menu, 100));
    assert!(!is_shared(Role::Text, 100) && !is_shared(Role::CheckBox, 50));
}

#[test]
fn only_what_sets_a_state_may_be_done_again_with_real_input() {
    let is_repeatable = |role, state, action| {
        let states = [state].into_iter().collect();
        plan(&action, &Node { role, states, ..Node::default() }).unwrap().is_repeatable()
    };
    let click = ElementAction::Click(Click { button: Button::Left, count: 1, modifiers: Vec::new() });
    assert!(is_repeatable(
        Role::Edit,
        ElementState::Editable,
        ElementAction::Fill { text: "a".into(), is_secret: false }
    ));
    assert!(is_repeatable(Role::Tab, ElementState::Unselected, click.clone()));
    assert!(!is_repeatable(Role::Edit, ElementState::Editable, ElementAction::Append { text: "a".into() }));
    assert!(!is_repeatable(Role::CheckBox, ElementState::Unchecked, ElementAction::Toggle { to: Some(true) }));
    assert!(!is_repeatable(Role::Button, ElementState::Enabled, click));
}

#[test]
fn a_cell_may_drop_the_zeros_of_a_fraction_but_not_those_of_a_code() {
    let shows = |typed: &str, shown: &str| {
        Goal::CellText(typed.into()).is_met_by(&Node { value: Some(shown.into()), ..Node::default() })
    };
    assert!(shows("1250.50", "1250.5") && shows("3", "3.00") && shows("", ""));
    assert!(!shows("007", "7") && !shows("100", "1") && !shows("1e3", "1000") && !shows("1.10.", "1.1"));
}
