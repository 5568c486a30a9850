//! Jobs in sqlitebrowser, a Qt program.

use super::*;

pub(super) async fn in_sqlitebrowser(round: &Round<'_>, workplace: &Workplace) {
    round.job("read a database's table", read_invoices(round)).await;
    let (kind, saved_kind) = round.one_of(&[("HTTP", "http"), ("SOCKS5", "socks5")]);
    let host = format!("proxy{}.test", round.number + 1);
    round.job("set a proxy", set_proxy(round, kind, &host)).await;
    let asks = round.one_of(&[false, true]);
    round.job("set a preference", set_preference(round, asks)).await;
    workplace.expect_facts(&[
        ("proxy/type", saved_kind),
        ("proxy/host", &host),
        ("%General/promptsqltabsinnewproject", &asks.to_string()),
    ]);
}

async fn read_invoices(round: &Round<'_>) -> Result<()> {
    round.target("Browse Data").select().await?;
    round.target("Table").select_item("invoices").await?;
    let table = round.target("Customer").table().await?;
    assert_table(&table, &["Invoice", "Customer", "Amount", "Status"], &round.invoices());
    Ok(())
}

async fn set_proxy(round: &Round<'_>, kind: &str, host: &str) -> Result<()> {
    round.menu(&["Edit", "Preferences..."]).await?;
    let preferences = round.dialog("Preferences");
    preferences.target("Remote").select().await?;
    preferences.target("Configure").click().await?;
    let dialog = round.dialog("Proxy Configuration");
    dialog.target("Proxy Type").select_item(kind).await?;
    dialog.target("Host Name").fill(host).await?;
    dialog.finish("OK").await?;
    preferences.finish("Save").await
}

async fn set_preference(round: &Round<'_>, asks: bool) -> Result<()> {
    round.menu(&["Edit", "Preferences..."]).await?;
    let dialog = round.dialog("Preferences");
    dialog.target("General").select().await?;
    set(dialog.target("enabled").right_of("Prompt to save SQL tabs"), asks).await?;
    dialog.finish("Save").await
}
