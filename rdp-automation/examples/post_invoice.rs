//! Posts an invoice in the lab's form. The host and account come from `RDP_HOST`, `RDP_PORT`, `RDP_USERNAME` and
//! `RDP_PASSWORD`.

use rdp_automation::{ConnectOptions, Result, Session};

#[tokio::main]
async fn main() -> Result<()> {
    let session = Session::connect(ConnectOptions::from_env()?).await?;
    session.locate("New invoice").click().await?;
    session.keyboard().type_text("Alpine Tools & Co. 42").await?;
    session.locate("Post").exact().click().await?;

    let confirmation = session.locate("Booked for").find().await?;
    println!("The form says: {}", confirmation.line);
    session.screenshot().path("posted.png").await?;
    session.close().await;
    Ok(())
}
