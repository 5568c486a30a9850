//! Operating controls by their pixels.

use rdp_agent_protocol::ui::ActionMethod;

use super::form::Form;
use super::*;

async fn showing(form: Form) -> Fake {
    let fake = Fake::showing(&[], false).await;
    fake.state().form = Some(form);
    fake.change_form(|_| {});
    tokio::time::sleep(Duration::from_secs(10)).await;
    fake
}

fn holding(text: &str) -> Form {
    Form { text: text.to_owned(), ..Form::default() }
}

impl Fake {
    fn form(&self) -> Form {
        self.state().form.clone().unwrap()
    }

    async fn fill(&self, label: &str, text: &str) -> Result<ActionResult<Target>> {
        self.act(TargetByOcr.query(label), ElementAction::Fill { text: text.to_owned(), is_secret: false }, 2.0).await
    }

    async fn check(&self, label: &str) -> Result<ActionResult<Target>> {
        self.act(TargetByOcr.query(label), ElementAction::Toggle { to: Some(true) }, 2.0).await
    }
}

#[tokio::test(start_paused = true)]
async fn a_field_gets_its_text_once_however_slow_or_old_its_program_is() {
    for (old, milliseconds, lacks_select_all) in
        [("", 20, false), ("Old", 20, false), ("Old", 3000, false), ("Old", 20, true), ("ACME", 900, false)]
    {
        let fake =
            showing(Form { reaction: Duration::from_millis(milliseconds), lacks_select_all, ..holding(old) }).await;
        let done = fake.fill("Company", "ACME").await.unwrap();
        assert_eq!((done.delivery, fake.form().text.as_str()), (Delivery::Verified, "ACME"), "{old} {milliseconds}");
        assert_eq!(done.target.control.unwrap().value.as_deref(), Some("ACME"));
        assert_eq!(fake.fill("Company", "").await.unwrap().delivery, Delivery::Verified);
        assert_eq!(fake.form().text, "");
    }
}

#[tokio::test(start_paused = true)]
async fn a_field_that_shows_something_else_is_a_failure_and_a_password_is_only_delivered() {
    let fake = showing(Form { longest: Some(4), ..holding("") }).await;
    let error = fake.fill("Company", "12345").await.unwrap_err();
    assert_eq!((error.code(), error.delivery()), (ErrorCode::ActionFailed, Delivery::Delivered));
    assert!(error.message().contains("shows \"1234\""), "{error}");

    let fake = showing(Form { is_password: true, ..holding("") }).await;
    assert_eq!(fake.fill("Company", "s3cret").await.unwrap().delivery, Delivery::Delivered);
}

#[tokio::test(start_paused = true)]
async fn spaces_in_a_field_that_looks_empty_are_replaced() {
    let fake = showing(Form { unseen_spaces: 3, ..holding("") }).await;
    assert_eq!(fake.fill("Company", "ACME").await.unwrap().delivery, Delivery::Verified);
    assert_eq!((fake.form().text.as_str(), fake.form().unseen_spaces), ("ACME", 0));
}

#[tokio::test(start_paused = true)]
async fn nothing_is_typed_unless_a_field_has_taken_the_click() {
    for (old, keys) in [("", &[][..]), ("Old", &["ctrl+a"])] {
        let fake = showing(Form { is_deaf: true, ..holding(old) }).await;
        assert_eq!(fake.fill("Company", "ACME").await.unwrap_err().code(), ErrorCode::ActionFailed);
        assert_eq!(fake.form().keys, keys);
    }

    let fake = showing(holding("Old")).await;
    assert_eq!(fake.fill("Post", "ACME").await.unwrap_err().code(), ErrorCode::ActionUnsupported);
    assert_eq!(fake.fill("Company", "ACME\n").await.unwrap_err().delivery(), Delivery::NotDelivered);
    assert_eq!((fake.form().keys.len(), fake.hit_texts().len()), (0, 0));
}

#[tokio::test(start_paused = true)]
async fn a_check_box_is_clicked_once_at_most_and_never_by_a_guess() {
    let fake = showing(Form { reaction: Duration::from_secs(3), ..Form::default() }).await;
    assert_eq!(fake.check("Urgent").await.unwrap().delivery, Delivery::Verified);
    assert_eq!(fake.check("Urgent").await.unwrap().method, ActionMethod::None);
    assert!(fake.form().is_checked && fake.hit_texts().len() == 1);

    let fake = showing(Form { is_deaf: true, ..Form::default() }).await;
    assert_eq!(fake.check("Urgent").await.unwrap_err().code(), ErrorCode::ActionFailed);
    assert_eq!(fake.hit_texts().len(), 1);

    let fake = showing(Form { is_blurred: true, ..Form::default() }).await;
    assert_eq!(fake.check("Urgent").await.unwrap_err().code(), ErrorCode::ActionUnsupported);
    assert!(fake.hit_texts().is_empty());

    // Tk draws a checked box as Windows draws a mixed one, so the click unchecks it.
    let fake = showing(Form { is_checked: true, looks_mixed: true, is_blurred: true, ..Form::default() }).await;
    assert_eq!(fake.check("Urgent").await.unwrap_err().code(), ErrorCode::ActionFailed);
}

#[tokio::test(start_paused = true)]
async fn a_greyed_out_button_is_waited_for() {
    for source in [TargetByOcr, Text] {
        let fake = showing(Form { is_disabled: true, ..Form::default() }).await;
        assert_eq!(fake.click(source.query("Post"), 1.0).await.unwrap_err().code(), ErrorCode::ElementNotReady);
        assert!(fake.hit_texts().is_empty());
        fake.change_form(|form| {
            form.is_disabled = false;
            form.reaction = Duration::from_secs(2);
        });
        let (clicked, seconds) = timed(fake.click(source.query("Post"), 5.0)).await;
        assert!(clicked.is_ok() && seconds >= 2.0 && fake.hit_texts().len() == 1, "{clicked:?}");
    }
}

#[tokio::test(start_paused = true)]
async fn what_shows_through_an_unpainted_dialog_is_not_clicked() {
    const DIALOG: crate::Rect = crate::Rect::new(100, 20, 280, 160);
    let title = item("Confirm", 200, 24);
    for behind in [vec![item("Post", 120, 80)], vec![item("Post", 120, 80), item("Post", 120, 110)]] {
        let fake = Fake::showing(&behind, false).await;
        fake.show_window(DIALOG, 255, &[vec![title.clone()], behind].concat());
        let painted = [title.clone(), item("Post", 300, 150)];
        let program = fake.clone();
        tokio::spawn(async move {
            tokio::time::sleep(Duration::from_secs(2)).await;
            program.show_window(DIALOG, 230, &painted);
        });
        let in_dialog = TargetQuery::default().text("Post").within(TargetByOcr.query("Confirm"));
        assert_eq!(corner(&fake.click(in_dialog.into(), 5.0).await.unwrap().target), (300, 150));
    }
}
