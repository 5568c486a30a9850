//! Jobs in Firefox.

use rdp_automation::ui::ElementState;
use rdp_automation::{Delivery, ErrorCode};

use super::*;

pub(super) async fn in_firefox(round: &Round<'_>, workplace: &Workplace) {
    let country = round.one_of(&["Österreich", "Brasilien", "Spanien"]);
    let is_urgent = round.one_of(&[true, false]);
    let shipping = round.one_of(&["Air", "Ground"]);
    round.job("post a form", post_form(round, country, is_urgent, shipping)).await;
    workplace.expect_facts(&[
        ("company", &round.company()),
        ("pin", &format!("s3cret-{}", round.number)),
        ("reference", "A-17"),
        ("country", country),
        ("urgent", if is_urgent { "on" } else { "nothing" }),
        ("shipping", shipping),
    ]);
    let invoice = round.one_of(&["INV-1077", "INV-1012", "INV-1146"]);
    round.job("approve an invoice far down", approve(round, invoice)).await;
    workplace.expect_facts(&[("approved", invoice)]);
    round.job("read a web table", read_invoices(round)).await;
}

async fn post_form(round: &Round<'_>, country: &str, is_urgent: bool, shipping: &str) -> Result<()> {
    if round.number == 0 {
        assert!(round.target("Post").has_state(ElementState::Disabled).await?);
    }
    // The field takes only six characters.
    let too_long = round.target("Reference").fill("A-123456").await.unwrap_err();
    assert_eq!(too_long.code(), ErrorCode::ActionFailed, "{too_long}");
    assert_eq!(round.target("Reference").fill("A-17").await?.delivery, Delivery::Verified);
    round.target("PIN").fill(format!("s3cret-{}", round.number)).await?;
    round.target("Country").select_item(country).await?;
    set(round.target("Urgent"), is_urgent).await?;
    round.target(shipping).check().await?;
    round.target("Company").fill(round.company()).await?;
    round.target("Post").click().await?;
    round.target(&format!("Booked as number {}", 2 * round.number + 1)).expect().await
}

async fn approve(round: &Round<'_>, invoice: &str) -> Result<()> {
    round.session.locate(invoice).scroll_into_view().await?;
    round.session.locate("Approve").near(invoice).click().await.map(drop)
}

async fn read_invoices(round: &Round<'_>) -> Result<()> {
    let table = round.target("Customer").table().await?;
    let wanted = round.invoices().into_iter().map(|row| [row, vec!["Approve".to_owned()]].concat()).collect::<Vec<_>>();
    assert_table(&table, &["Invoice", "Customer", "Amount", "Status", "Action"], &wanted);
    Ok(())
}
