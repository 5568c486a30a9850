//! Tables by their pixels in web pages, where only the lines themselves tell where one ends.

use super::*;

const STYLE: &str = "<style>
    body { font: 14px Liberation Sans; margin: 20px 0 60px 150px }
    nav { position: fixed; left: 10px; top: 22px; line-height: 30px }
    table { border-collapse: collapse; width: 700px }
    td, th { padding: 6px 10px; text-align: left; border-bottom: 1px solid #ddd }
</style>";
const HEADINGS: [&str; 3] = ["Invoice", "Customer", "Amount"];

fn invoices() -> Vec<Vec<String>> {
    let customers = ["Contoso", "Fabrikam", "Northwind", "Adatum"];
    let invoice = |at: usize| row(&[&format!("INV-{}", 1000 + at), customers[at % 4], &format!("{}.50", 5 + 37 * at)]);
    (0..45).map(invoice).collect()
}

/// `before` gives what stands over the row with a number.
fn table(headings: [&str; 3], before: impl Fn(usize) -> String) -> String {
    let rows = invoices().into_iter().enumerate().map(|(at, row)| before(at) + "<tr><td>" + &row.join("<td>"));
    format!("<table><tr><th>{}{}</table>", headings.join("<th>"), rows.collect::<String>())
}

/// The rows that are no invoices.
async fn read(workplace: &Workplace, session: &Session, title: &str, body: &str) -> Vec<String> {
    show_page(workplace, session, title, &format!("<title>{title}</title>{STYLE}{body}")).await;
    let table = session.target("Customer").table().timeout(seconds(120.0)).await.unwrap();
    assert_eq!((table.headers, table.gap), (row(&HEADINGS), None));
    let (read, others) = table.rows.into_iter().partition::<Vec<_>, _>(|row| row[0].starts_with("INV-"));
    assert_eq!(read, invoices());
    others.iter().map(|row| row.concat()).filter(|text| !text.is_empty()).collect()
}

tests! {
    async fn a_table_goes_on_after_titles_notes_and_gaps_and_ends_at_the_next_table() {
        let (workplace, session) = Workplace::open(Program::Firefox).await;
        let between = |at| match at {
            9 => "<tr><td colspan=3 style='padding-top: 22px; border: 0'><b>March</b>".to_owned(),
            18 => format!("<tr><td colspan=3 style='padding-left: 40px'>{}", "Disputed<br>".repeat(8)),
            27 => "<tr><td colspan=3 style='height: 180px; background: #cde'>".to_owned(),
            _ => String::new(),
        };
        let next = table(["Number", "Client", "Total"], |_| String::new());
        let body = format!("{}<h3>Archive</h3>{next}", table(HEADINGS, between));
        assert_eq!(read(&workplace, &session, "broken", &body).await, [&["March"][..], &["Disputed"; 8]].concat());
    }

    async fn a_menu_beside_a_table_is_no_column_and_a_table_may_begin_low_or_have_a_wide_column() {
        let (workplace, session) = Workplace::open(Program::Firefox).await;
        let plain = table(HEADINGS, |_| String::new());
        let menu = "<nav><b>Menu</b><br>Home<br>Orders<br>Reports<br>Settings</nav>";
        assert_eq!(read(&workplace, &session, "menu", &format!("{menu}{plain}")).await, [""; 0]);
        let summary = "<div style='height: 500px'>Summary</div>";
        assert_eq!(read(&workplace, &session, "low", &format!("{summary}{plain}")).await, [""; 0]);
        let stretched = "<style>table { width: 98% } th:nth-child(2) { width: 80% }</style>";
        assert_eq!(read(&workplace, &session, "wide", &format!("{stretched}{plain}")).await, [""; 0]);
    }
}
