//! Jobs in GnuCash.

use super::*;

pub(super) async fn in_gnucash(round: &Round<'_>, workplace: &Workplace) {
    let account = format!("Cash box {}", round.number + 1);
    let code = (4711 + round.number).to_string();
    round.job("open an account", open_account(round, &account, &code)).await;
    round.job("add a customer", add_customer(round)).await;
    workplace.expect_facts(&[
        (&format!("{account} code"), &code),
        (&format!("{account} placeholder"), "true"),
        (&format!("{} id", round.company()), &format!("C-{code}")),
        (&format!("{} addr1", round.company()), "Hauptstraße 5"),
    ]);
}

async fn open_account(round: &Round<'_>, name: &str, code: &str) -> Result<()> {
    round.menu(&["Actions", "New Account..."]).await?;
    round.session.fill_form([("Account name", name), ("Account code", code), ("Placeholder", "true")]).await?;
    round.target("OK").click().await?;
    round.target("Account code").wait_until_gone().await
}

async fn add_customer(round: &Round<'_>) -> Result<()> {
    round.menu(&["Business", "Customer", "New Customer..."]).await?;
    round.target("Customer Number").fill(format!("C-{}", 4711 + round.number)).await?;
    round.target("Company Name").fill(round.company()).await?;
    round.target("Address").fill("Hauptstraße 5").await?;
    round.target("OK").click().await?;
    round.target("Company Name").wait_until_gone().await?;
    round.session.keyboard().press("ctrl+s").await.map(drop)
}
