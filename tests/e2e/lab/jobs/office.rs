//! Jobs in LibreOffice.

use super::*;

pub(super) async fn in_calc(round: &Round<'_>, workplace: &Workplace) {
    let sheet = format!("Größe {}", round.number + 1);
    round.job("insert a sheet", insert_sheet(round, &sheet)).await;
    let (alignment, saved_alignment) = round.one_of(&[("Right", "end"), ("Center", "center")]);
    round.job("format a cell", format_cell(round, alignment)).await;
    round.job("protect a sheet", protect_sheet(round)).await;
    let digest = workplace.run(&format!("printf s3cret-{} | iconv -t UTF-16LE | sha1sum | cut -c -40", round.number));
    workplace.expect_facts(&[
        (&format!("{sheet} B2"), "Total"),
        (&format!("{sheet} wrap"), "wrap"),
        (&format!("{sheet} align"), saved_alignment),
        (&format!("{sheet} key"), digest.trim()),
    ]);
    round.job("read a sheet", read_sheet(round)).await;
}

async fn insert_sheet(round: &Round<'_>, name: &str) -> Result<()> {
    round.menu(&["Sheet", "Insert Sheet..."]).await?;
    let dialog = round.dialog("Insert Sheet");
    dialog.target(round.one_of(&["After current sheet", "Before current sheet"])).check().await?;
    dialog.target("Name").fill(name).await?;
    dialog.finish("OK").await
}

async fn format_cell(round: &Round<'_>, alignment: &str) -> Result<()> {
    round.session.keyboard().send("right down").await?;
    round.menu(&["Format", "Cells..."]).await?;
    let dialog = round.dialog("Format Cells");
    dialog.target("Alignment").select().await?;
    dialog.target("Wrap text automatically").check().await?;
    dialog.target("Horizontal").select_item(alignment).await?;
    dialog.finish("OK").await?;
    round.session.keyboard().type_text("Total\n").await.map(drop)
}

async fn protect_sheet(round: &Round<'_>) -> Result<()> {
    round.menu(&["Tools", "Protect Sheet..."]).await?;
    let dialog = round.dialog("Protect Sheet");
    for label in ["Password", "Confirm"] {
        dialog.target(label).fill(format!("s3cret-{}", round.number)).await?;
    }
    dialog.finish("OK").await?;
    round.session.keyboard().press("ctrl+s").await.map(drop)
}

async fn read_sheet(round: &Round<'_>) -> Result<()> {
    round.target("Invoices").select().await?;
    round.session.keyboard().press("ctrl+home").await?;
    let table = round.target("Status").table().await?;
    let wanted = round
        .invoices()
        .into_iter()
        .map(|row| vec![row[0].clone(), row[2].clone(), row[3].clone()])
        .collect::<Vec<_>>();
    assert_table(&table, &["Invoice", "Amount", "Status"], &wanted);
    Ok(())
}

pub(super) async fn in_writer(round: &Round<'_>, workplace: &Workplace) {
    round.job("describe a document", describe_document(round)).await;
    round.job("enter the user's data", enter_user_data(round)).await;
    let (mode, saved_mode) = round.one_of(&[("Fixed", "0"), ("Fixed, proportional", "1")]);
    let has_border = round.one_of(&[false, true]);
    round.job("set the tables' options", set_table_options(round, mode, has_border)).await;
    let table = format!("Prices{}", round.number + 1);
    let rows = (3 + round.number % 3).to_string();
    round.job("insert a table", insert_table(round, &table, &rows)).await;
    workplace.expect_facts(&[
        ("title", &round.company()),
        ("UserProfile/Data/o", &round.company()),
        ("Office.Writer/Table/Change/Effect", saved_mode),
        ("Office.Writer/Insert/Table/Border", &has_border.to_string()),
        (&format!("rows of {table}"), &rows),
    ]);
}

async fn describe_document(round: &Round<'_>) -> Result<()> {
    round.menu(&["File", "Properties..."]).await?;
    round.target("Description").select().await?;
    round.target("Title").fill(round.company()).await?;
    round.target("OK").click().await?;
    round.target("Keywords").wait_until_gone().await
}

/// The dialog opens on the page that it showed last.
async fn open_options(round: &Round<'_>, group: &str, page: &str) -> Result<()> {
    round.menu(&["Tools", "Options..."]).await?;
    round.target(group).expand().await?;
    round.target(page).below(round.target(group)).index(0).select().await.map(drop)
}

async fn close_options(round: &Round<'_>, group: &str) -> Result<()> {
    round.target(group).collapse().await?;
    round.target("OK").click().await?;
    round.target("Internet").wait_until_gone().await
}

async fn enter_user_data(round: &Round<'_>) -> Result<()> {
    open_options(round, "LibreOffice", "User Data").await?;
    round.target("Company").fill(round.company()).await?;
    close_options(round, "LibreOffice").await
}

async fn set_table_options(round: &Round<'_>, mode: &str, has_border: bool) -> Result<()> {
    round.menu(&["Tools", "Options..."]).await?;
    round.target("LibreOffice").collapse().await?;
    round.target("LibreOffice Writer").expand().await?;
    round.target("Table").below("LibreOffice Writer").select().await?;
    round.target(mode).check().await?;
    set(round.target("Border"), has_border).await?;
    close_options(round, "LibreOffice Writer").await
}

async fn insert_table(round: &Round<'_>, name: &str, rows: &str) -> Result<()> {
    round.session.keyboard().press("ctrl+end").await?;
    round.target("Table").right_of("Format").click().await?;
    round.target("Insert Table...").click().await?;
    let dialog = round.dialog("Insert Table");
    dialog.target("Name").fill(name).await?;
    dialog.target("Rows").fill(rows).await?;
    dialog.finish("Insert").await?;
    round.session.keyboard().send("ctrl+end ctrl+end ctrl+end ctrl+s").await.map(drop)
}
