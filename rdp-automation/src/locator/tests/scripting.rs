//! Expectations, waiting for one of several things, and pop-ups.

use rdp_agent_protocol::ui::ElementState;
use serde_json::json;

use super::*;
use crate::locator::verbs::{AnyOf, Expectation};

impl Fake {
    async fn expect(&self, query: AnyQuery, expected: Expect, seconds: f64) -> Result<()> {
        let finder = self.finder(query, seconds).await?;
        resolve(finder.context(), Expectation::new(&finder, expected)?).await
    }

    async fn wait_for_any(&self, source: Source, seconds: f64) -> Result<FirstMatch> {
        let context = self.context(seconds);
        let locators = [("posted".to_owned(), source.query("Booked")), ("refused".to_owned(), Text.query("Closed"))];
        resolve(&context, AnyOf::open(&context, locators.into()).await?).await
    }

    fn on_tip(&self, source: Source, times: u32) {
        self.state().closes = vec!["Dismiss", "Tip"];
        let popup = Popup { name: "tip".to_owned(), times, dismissed: 0 };
        self.popups().add(popup, source.query("Tip"), source.query("Dismiss")).unwrap();
    }
}

fn form_with_tip() -> Vec<Item> {
    vec![item("Post", 40, 30), item("Tip", 300, 120), item("Dismiss", 300, 150)]
}

#[tokio::test(start_paused = true)]
async fn a_count_is_retried_and_fails_with_what_was_last_seen() {
    for source in EVERY {
        let overdue = |count| (0..count).map(|row| item("Overdue", 40, 30 * row + 10)).collect::<Vec<_>>();
        let fake = source.showing(&overdue(1)).await;
        fake.play(vec![(500, overdue(2)), (2000, overdue(3)), (2000, overdue(0))]);
        let expect =
            |count: usize, seconds| fake.expect(source.query("Overdue"), Expect::default().count(count), seconds);
        let error = expect(3, 1.0).await.unwrap_err();
        assert!(
            error.code() == ErrorCode::ExpectationFailed && error.message().contains("it matches 2 times"),
            "{error}"
        );
        assert_eq!(error.details()["candidates"].as_array().unwrap().len(), 2);
        assert_eq!(error.details()["expected"]["count"], json!(3));
        expect(3, 5.0).await.unwrap();
        assert_eq!(expect(0, 1.0).await.unwrap_err().code(), ErrorCode::ExpectationFailed);
        expect(0, 5.0).await.unwrap();
        assert_eq!(expect(1, 0.0).await.unwrap_err().code(), ErrorCode::ExpectationFailed);
    }
}

#[tokio::test(start_paused = true)]
async fn a_text_is_expected_whole() {
    let beside_total = json!({ "right_of": "Total" });
    let any_text = serde_json::from_value::<Query>(beside_total.clone()).unwrap().text("*").glob(true).into();
    let any_element = serde_json::from_value::<ElementQuery>(beside_total).unwrap().selector("~*").into();
    for (source, query) in [(Text, any_text), (Element, any_element)] {
        let total = |amount| vec![item("Total", 10, 30), item(amount, 120, 30)];
        let fake = source.showing(&total("-1,250.50")).await;
        fake.play(vec![(2000, total("1,250.50"))]);
        let expect = |seconds| fake.expect(AnyQuery::clone(&query), Expect::default().text("1,250.50"), seconds);
        assert!(expect(1.0).await.unwrap_err().message().ends_with(r#"it shows "-1,250.50""#));
        expect(5.0).await.unwrap();
    }
}

#[tokio::test(start_paused = true)]
async fn a_state_that_a_source_cannot_tell_is_never_guessed() {
    for source in POINTABLE {
        let fake = source.showing(&[Item { is_disabled: true, ..item("Post", 40, 30) }]).await;
        let expect = |state: ElementState| fake.expect(source.query("Post"), Expect::default().state(state), 1.0);
        expect(ElementState::Visible).await.unwrap();
        assert_eq!(expect(ElementState::Hidden).await.unwrap_err().code(), ErrorCode::ExpectationFailed);
        let code = if TREE.contains(&source) { ErrorCode::ExpectationFailed } else { ErrorCode::ActionUnsupported };
        assert_eq!(expect(ElementState::Enabled).await.unwrap_err().code(), code);
        assert_eq!(expect(ElementState::Disabled).await.is_ok(), TREE.contains(&source));
    }
}

#[tokio::test(start_paused = true)]
async fn whichever_comes_first_is_named_and_both_at_once_are_no_answer() {
    for source in EVERY {
        let booked = item("Booked", 40, 30);
        let closed = item("Closed", 40, 90);
        for (first, name) in [(&booked, "posted"), (&closed, "refused")] {
            let fake = source.showing(&[]).await;
            fake.play(vec![(2000, vec![first.clone()]), (1000, vec![booked.clone(), closed.clone()])]);
            let error = fake.wait_for_any(source, 1.0).await.unwrap_err();
            assert!(
                error.code() == ErrorCode::Timeout && error.to_string().contains("posted: no match; refused: no match")
            );
            let found = fake.wait_for_any(source, 5.0).await.unwrap();
            assert_eq!((found.name.as_str(), found.target.bounds), (name, Some(first.bounds)));
            tokio::time::sleep(Duration::from_secs(2)).await;
            assert_eq!(fake.wait_for_any(source, 5.0).await.unwrap_err().code(), ErrorCode::AmbiguousTarget);
        }
    }
}

#[tokio::test(start_paused = true)]
async fn a_pop_up_is_dismissed_before_an_action_as_often_as_allowed() {
    for source in POINTABLE {
        let fake = source.showing(&form_with_tip()).await;
        fake.on_tip(source, 2);
        for _ in 0..3 {
            fake.show(&form_with_tip());
            fake.click(source.query("Post"), 5.0).await.unwrap();
            tokio::time::sleep(Duration::from_secs(6)).await;
        }
        assert_eq!(fake.hit_texts(), ["Dismiss", "Post", "Dismiss", "Post", "Post"]);
        assert_eq!(fake.popups().list()[0].dismissed, 2);
        assert_eq!(fake.state().traced, ["popup.dismiss"; 2]);
    }
}

#[tokio::test(start_paused = true)]
async fn an_action_waits_for_the_window_of_a_pop_up_whose_text_goes_first() {
    // The fake gives a click to the first item at its point.
    let form = [vec![item("Window", 40, 30)], form_with_tip()].concat();
    let fake = Text.showing(&form).await;
    fake.on_tip(Text, 1);
    fake.play(vec![(280, vec![item("Post", 40, 30)])]);
    fake.click(Text.query("Post"), 5.0).await.unwrap();
    assert_eq!(fake.hit_texts(), ["Dismiss", "Post"]);
}

#[tokio::test(start_paused = true)]
async fn a_pop_up_is_dismissed_during_a_wait_even_outside_its_region_and_only_once_for_two_callers() {
    for source in POINTABLE {
        let fake = source.showing(&[]).await;
        fake.on_tip(source, 5);
        fake.play(vec![(1000, form_with_tip())]);
        let booked = || fake.find(source.placed("Booked", json!({ "region": [0, 0, 100, 20] })), 3.0);
        let (first, second) = tokio::join!(booked(), booked());
        assert!(is_not_found(&first.unwrap_err()) && is_not_found(&second.unwrap_err()));
        assert_eq!(fake.hit_texts(), ["Dismiss"]);
    }
}

#[tokio::test(start_paused = true)]
async fn a_pop_up_costs_nothing_on_a_still_screen_and_can_be_removed() {
    for source in [Text, Element] {
        let fake = source.showing(&[item("Post", 40, 30)]).await;
        fake.on_tip(source, 5);
        for _ in 0..10 {
            fake.find(source.query("Post"), 5.0).await.unwrap();
        }
        assert_eq!(fake.state().looks, 11);

        fake.popups().remove("tip").unwrap();
        fake.show(&form_with_tip());
        fake.click(source.query("Post"), 5.0).await.unwrap();
        assert!(fake.hit_texts() == ["Post"] && fake.popups().remove("tip").is_err());
    }
}

#[tokio::test(start_paused = true)]
async fn a_pop_up_that_cannot_be_dismissed_stops_the_action_behind_it() {
    for source in POINTABLE {
        let fake = source.showing(&form_with_tip()[..2]).await;
        fake.on_tip(source, 5);
        let (outcome, seconds) = timed(fake.click(source.query("Post"), 2.0)).await;
        let error = outcome.unwrap_err();
        assert!(is_not_found(&error) && error.details()["popup"] == "tip" && seconds < 2.1, "{error}");
        assert!(fake.hit_texts().is_empty());
    }
}
