//! The lists of the toolkits' file dialogs by their pixels. Each has a side pane that is level with its headings.

use rdp_automation::ConnectOptions;
use rdp_automation::ui::{ElementTable, Role};

use super::*;

/// Starts a program in a folder with this many files, and reads the list of its dialog for opening one.
async fn list_in(command: &str, title: &str, dialog: &str, count: usize) -> ElementTable {
    let patient = |options: ConnectOptions| options.default_timeout(seconds(60.0));
    let (workplace, session) = Workplace::log_on(Program::Terminal, patient).await;
    workplace.run(&format!("mkdir books; for n in $(seq 100 {}); do seq $n > books/year$n.db; done", 99 + count));
    workplace.run(&format!("cd books; setsid {command} >../programs.log 2>&1 </dev/null &"));
    workplace.await_title(title);
    session.keyboard().press("ctrl+o").await.unwrap();
    session.locate("year101.db").find().await.unwrap();

    let dialog = session.target(dialog).role(Role::Window);
    let table = session.target("Name").within(&dialog).table().timeout(seconds(120.0)).await.unwrap();
    let names = (100..100 + count).map(|number| format!("year{number}.db")).collect::<Vec<_>>();
    assert_eq!(table.rows.iter().map(|row| row[0].clone()).collect::<Vec<_>>(), names, "{table:?}");
    assert_eq!(table.gap, None);
    table
}

tests! {
    async fn qt_keeps_its_columns_of_equal_cells_and_marks_shortened_ones() {
        let table = list_in("sqlitebrowser", "DB Browser", "Choose a database file", 60).await;
        assert_eq!(table.headers, ["Name", "Size", "Type", "Date Modified"]);
        assert_eq!(table.rows[0][1..3], ["292...tes", "db File"]);
        assert!(table.doubtful.contains(&vec![0, 1]));
    }

    async fn gtk_has_no_column_for_its_side_pane_when_the_list_does_not_scroll() {
        let table = list_in("mousepad year100.db", "year100", "Open File", 5).await;
        assert_eq!(table.headers, ["Name", "Size", "Type", "Modified"]);
        assert_eq!(table.rows[0][1..3], ["292 bytes", "Text"]);
    }
}
