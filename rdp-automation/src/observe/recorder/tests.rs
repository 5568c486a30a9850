//! The transcriber on a fake form.

use std::time::Duration;

use tokio::time::{Instant, sleep};

use super::*;
use crate::locator::tests::fake::{Fake, item};
use crate::locator::tests::form::Form;
use crate::operation::tape::{Act, Input};
use crate::session::Redactor;
use crate::{Button, Direction, Point};

const FIELD: Point = Point { x: 250, y: 30 };
const MARK: Point = Point { x: 15, y: 75 };

struct Recording {
    fake: Fake,
    transcriber: Transcriber,
}

impl Recording {
    async fn of(form: Option<Form>) -> Self {
        let fake = Fake::showing(&[], false).await;
        fake.state().form = form;
        fake.change_form(|_| {});
        sleep(Duration::from_secs(1)).await;
        Self { fake, transcriber: Transcriber::new(Script::default(), Redactor::of(&["hunter2".into()])) }
    }

    async fn input(&mut self, input: Input, effect: impl FnOnce(&mut Form)) {
        let before = self.fake.screen();
        let entry = Entry {
            act: Act::Input(input),
            time: Instant::now(),
            before,
            meanwhile: Vec::new(),
            pointer: FIELD,
            unhovered: None,
        };
        self.transcriber.take(&self.fake.context(5.0), entry).await.unwrap();
        self.fake.change_form(effect);
        sleep(Duration::from_secs(1)).await;
    }

    async fn click(&mut self, at: Point) {
        self.input(Input::click(Some(at), Button::Left, 1, &[]), |form| form.click(at)).await;
    }

    async fn type_text(&mut self, text: &str) {
        self.input(Input::Text(text.to_owned()), |form| form.type_text(text)).await;
    }

    async fn press(&mut self, chord: &str) {
        self.input(Input::keys(&[chord]), |form| form.press(chord)).await;
    }

    async fn steps(self) -> Vec<String> {
        let script = self.transcriber.with_ending(&self.fake.context(5.0), Some(self.fake.screen())).await.unwrap();
        let text = script.write(Language::Python).unwrap();
        let body = text.lines().skip_while(|line| !line.ends_with("as session:")).skip(1);
        body.map(|line| line.trim().replace("session.", "").replace('"', "'")).collect()
    }
}

fn holding(text: &str) -> Option<Form> {
    Some(Form { text: text.to_owned(), ..Form::default() })
}

#[tokio::test(start_paused = true)]
async fn keys_in_a_field_say_what_became_of_its_text() {
    for (old, keys, wanted) in
        [("", None, "fill('ACME')"), ("Old", Some("ctrl+a"), "fill('ACME')"), ("Old", None, "type('ACME')")]
    {
        let mut recording = Recording::of(holding(old)).await;
        recording.click(FIELD).await;
        if let Some(chord) = keys {
            recording.press(chord).await;
        }
        recording.type_text("AC").await;
        recording.type_text("ME").await;
        recording.click(MARK).await;
        let ending = ["target('Urgent').check()", "target('Urgent').expect(state='checked')"];
        assert_eq!(recording.steps().await, [&format!("target('Company').{wanted}"), ending[0], ending[1]]);
    }
}

#[tokio::test(start_paused = true)]
async fn a_password_is_a_secret_however_it_is_typed() {
    for is_pressed in [false, true] {
        let mut recording = Recording::of(Some(Form { is_password: true, ..Form::default() })).await;
        recording.click(FIELD).await;
        for character in "Company".chars().map(String::from) {
            let input = if is_pressed { Input::keys(&[&character]) } else { Input::Paste(character.clone()) };
            recording.input(input, |form| form.type_text(&character)).await;
        }
        assert_eq!(recording.steps().await[0], "target('Company').fill(secret='company')");
    }
}

#[tokio::test(start_paused = true)]
async fn an_editing_key_alone_does_not_clear_a_password_field() {
    let mut recording = Recording::of(Some(Form { is_password: true, ..holding("s3cret").unwrap() })).await;
    recording.click(FIELD).await;
    recording.press("end").await;
    assert_eq!(recording.steps().await[..2], ["target('Company').click()", "keyboard.press('end')"]);
}

#[tokio::test(start_paused = true)]
async fn pasted_text_is_judged_like_typed_text() {
    for (is_password, wanted) in [(false, "fill('Rossi')"), (true, "fill(secret='company')")] {
        let mut recording = Recording::of(Some(Form { is_password, ..Form::default() })).await;
        recording.click(FIELD).await;
        recording.input(Input::Clipboard("Rossi".to_owned()), |_| {}).await;
        recording.input(Input::keys(&["ctrl+v"]), |form| form.type_text("Rossi")).await;
        assert_eq!(recording.steps().await[0], format!("target('Company').{wanted}"));
    }
}

#[tokio::test(start_paused = true)]
async fn text_that_is_never_seen_or_is_one_of_the_sessions_secrets_is_not_written() {
    let mut recording = Recording::of(holding("")).await;
    recording.input(Input::Text("unseen\n".to_owned()), |_| {}).await;
    recording.click(FIELD).await;
    recording.type_text("hunter2").await;
    let wanted =
        ["keyboard.type_secret('password')", "keyboard.press('enter')", "target('Company').fill(secret='company')"];
    assert_eq!(recording.steps().await[..3], wanted);
}

#[tokio::test(start_paused = true)]
async fn scrolling_becomes_a_search_for_the_row_that_is_clicked() {
    let row = |code: &str, customer: &str, y| [item(code, 10, y), item(customer, 150, y), item("Approve", 300, y)];
    let mut recording = Recording::of(None).await;
    recording.fake.show(&[row("INV-1", "Acme", 20), row("INV-2", "Rossi", 50)].concat());
    recording.input(Input::wheel(FIELD, Direction::Down, 3, &[]), |_| {}).await;
    let later = [row("INV-8", "Acme", 20), row("INV-9", "Rossi", 50)].concat();
    recording.fake.show(&later);
    recording.click(later[5].bounds.center()).await;
    recording.fake.show(&[later, vec![item("Booked as number 17", 10, 150)]].concat());
    let wanted = [
        "locate('INV-9', whole_words=True).scroll_into_view()",
        "target('Approve', right_of='INV-9').click()",
        "locate('Booked as number').expect()",
    ];
    assert_eq!(recording.steps().await, wanted);
}
