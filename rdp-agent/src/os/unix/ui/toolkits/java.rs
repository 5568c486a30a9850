//! Swing, through its ATK wrapper.

use std::io;

use rdp_agent_protocol::ui::{ElementState::*, Node, Role};

use super::super::bus::path_of;
use super::super::facts::{self, Raw, state};
use super::super::handle::{Handle, Route};
use super::super::program::Program;
use crate::ui::backend::{Seen, Step, Trust};

/// Fails for a program that reading could crash. Nothing may be asked of it, not even its name.
///
/// After each garbage collection, the wrapper releases its objects for what Java has collected. One that the bridge
/// still holds for a client is released again after the next collection, and then used when it has been freed.
pub fn check_is_safe_to_read(pid: u32) -> io::Result<()> {
    // Another user's memory map cannot be read, but its programs are not on our bus either.
    let maps = std::fs::read(format!("/proc/{pid}/maps")).unwrap_or_default();
    if is_told_of_collections(&String::from_utf8_lossy(&maps)) {
        return Err(io::Error::other(
            "reading it can crash it, by a fault in Java's ATK wrapper. Start it on Java 9 or later without the module \
             jdk.management, such as with --limit-modules=java.se,jdk.crypto.ec,jdk.localedata,jdk.unsupported",
        ));
    }
    Ok(())
}

/// Java tells of its collections through `jdk.management`. Java 8 has that built in, in a folder named after the processor.
fn is_told_of_collections(maps: &str) -> bool {
    let is_java_8 = maps.contains("/libmanagement.so") && !maps.contains("/lib/libmanagement.so");
    maps.contains("/libatk-wrapper.so") && (maps.contains("/libmanagement_ext.so") || is_java_8)
}

/// The items of lists and trees are made anew each time, so they are known by their positions.
pub fn route(parent: &Handle, role: Role, index: usize) -> Option<Route> {
    let index = index as i32;
    match (&parent.route, role) {
        (Some(Route::Item { container, indices, role }), _) => {
            Some(Route::Item { container: container.clone(), indices: [&indices[..], &[index]].concat(), role: *role })
        }
        (_, Role::List) => {
            Some(Route::Item { container: parent.path.clone(), indices: vec![index], role: Role::ListItem })
        }
        (_, Role::Tree) => {
            Some(Route::Item { container: parent.path.clone(), indices: vec![index], role: Role::TreeItem })
        }
        _ => None,
    }
}

pub fn correct(node: &mut Node, raw: Raw, handle: &Handle) {
    super::gtk::take_name_as_value(node);
    // An item or a cell has the role of whatever draws it, which is usually a label.
    match &handle.route {
        Some(Route::Item { role, .. }) => node.role = *role,
        Some(Route::Cell(_)) => node.role = Role::Cell,
        Some(Route::Header { .. }) => node.role = Role::ColumnHeader,
        None => {}
    }
    if node.role.is_row() || node.role == Role::Cell {
        node.states.either(raw.has(state::SELECTED), Selected, Unselected);
    }
    match node.role {
        // Every tab shares the focus of its set, which is named after the active one.
        Role::Tab => node.states.set(Focused, false),
        Role::TabList => node.value = Some(std::mem::take(&mut node.name)),
        _ => {}
    }
}

pub fn complete(program: &mut Program, objects: &mut [(&Handle, &mut Node)]) -> io::Result<()> {
    // One label stands for all of a table's headings, and shows the one that was last asked for.
    for (handle, node) in objects.iter_mut().filter(|(_, node)| node.role == Role::ColumnHeader) {
        if let Some(header) = handle.renewed(program)? {
            node.name = program.get(&header.path, "Accessible", "Name")?.property().unwrap_or_default();
            node.area = None;
        }
    }
    name_fields(program, objects)
}

/// Few programs tie a label to its field, so a field without a name takes that of the label just before it.
fn name_fields(program: &mut Program, objects: &mut [(&Handle, &mut Node)]) -> io::Result<()> {
    for (handle, node) in objects.iter_mut().filter(|(_, node)| node.name.is_empty() && node.role.takes_text()) {
        let index = program.ask(&handle.path, "Accessible", "GetIndexInParent")?.get::<i32>();
        let parent = program.parent(&handle.path)?;
        let Some(index @ 1..) = index else { continue };
        let Some(parent) = parent else { continue };
        let Some(own) = node.area else { continue };
        let before = program.bus.call(program.method(&parent, "Accessible", "GetChildAtIndex").with(index - 1))?;
        let Some(before) = before.get().and_then(path_of) else { continue };
        let Some(label) = facts::basics(program, &[&Handle::at(&before)])?.remove(0) else { continue };
        let is_on_its_left =
            label.node.area.is_some_and(|area| area.x < own.x && (own.y..own.bottom()).contains(&area.center().y));
        if label.node.role == Role::Text && is_on_its_left {
            node.name = label.node.name;
        }
    }
    Ok(())
}

pub fn trust(Seen { node, .. }: &Seen, step: &Step) -> Trust {
    match step {
        // The wrapper passes a fraction, which a spinner of whole numbers ignores.
        Step::SetNumber(_) if node.role == Role::Spinner => Trust::Broken,
        _ => Trust::Works,
    }
}

#[cfg(test)]
mod tests {
    use super::is_told_of_collections;

    #[test]
    fn only_a_wrapper_that_hears_of_collections_is_refused() {
        let maps = |libraries: &[&str]| libraries.iter().map(|path| format!("r-xp 0 {path}\n")).collect::<String>();
        let wrapper = "/usr/lib/jni/libatk-wrapper.so";
        let basic = "/jvm/lib/libmanagement.so";
        let extended = "/jvm/lib/libmanagement_ext.so";
        assert!(is_told_of_collections(&maps(&[wrapper, basic, extended])));
        assert!(is_told_of_collections(&maps(&[wrapper, "/jvm/jre/lib/amd64/libmanagement.so"])));
        assert!(!is_told_of_collections(&maps(&[wrapper, basic])));
        // An SWT program has GTK's own tree.
        assert!(!is_told_of_collections(&maps(&[basic, extended])));
    }
}
