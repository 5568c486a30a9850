//! Finding, anchors, the deadline, and what counts as gone.

use serde_json::json;

use super::*;
use crate::locator::verbs::is_visible;

#[tokio::test(start_paused = true)]
async fn a_match_is_found_soon_after_it_appears() {
    for source in EVERY {
        let fake = source.showing(&[]).await;
        fake.play(vec![(2000, vec![item("Post", 40, 30)])]);
        let (found, seconds) = timed(fake.find(source.query("Post"), 5.0)).await;
        assert_eq!(corner(&found.unwrap()), (40, 30));
        assert!((2.0..2.1).contains(&seconds), "{seconds}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_call_ends_at_its_deadline_and_says_what_it_waited_for_and_saw() {
    for source in EVERY {
        let fake = source.showing(&[]).await;
        fake.play((0..100).map(|step| (70, vec![item("Busy", 40 + step % 2 * 8, 30)])).collect());
        let (outcome, seconds) = timed(fake.find(source.query("Post"), 3.0)).await;
        let error = outcome.unwrap_err();
        assert!(is_not_found(&error) && (3.0..3.01).contains(&seconds), "{error} after {seconds}");
        let log = error.details()["call_log"].as_array().unwrap();
        assert!(
            log.len() == 2 && log[0].as_str().unwrap().contains("waiting for") && log[1] == "0.0 s: no match",
            "{log:?}"
        );
    }
}

#[tokio::test(start_paused = true)]
async fn a_slow_agent_overruns_the_deadline_by_one_look_at_most() {
    for (look, most) in [(2, 7.1), (60, 5.1)] {
        let fake = Element.showing(&[]).await;
        fake.state().agent_time = Duration::from_secs(look);
        let (outcome, seconds) = timed(fake.find(Element.query("Post"), 5.0)).await;
        assert!(outcome.is_err() && (5.0..most + 1.0).contains(&seconds), "{seconds}");
    }
}

#[tokio::test(start_paused = true)]
async fn loading_the_models_does_not_count_against_the_deadline() {
    for source in [Text, TargetByOcr] {
        let fake = source.showing(&[]).await;
        fake.state().loading_time = Duration::from_secs(20);
        fake.play(vec![(22_000, vec![item("Post", 40, 30)])]);
        fake.find(source.query("Post"), 3.0).await.unwrap();
    }
}

#[tokio::test(start_paused = true)]
async fn several_matches_are_an_error_at_once_unless_an_index_picks_one() {
    for source in EVERY {
        let fake = source.showing(&[item("Post", 40, 30), item("Post", 40, 90)]).await;
        let (outcome, seconds) = timed(fake.find(source.query("Post"), 5.0)).await;
        let error = outcome.unwrap_err();
        assert_eq!((error.code(), seconds), (ErrorCode::AmbiguousTarget, 0.0));
        assert_eq!(error.details()["candidates"].as_array().unwrap().len(), 2);
        assert_eq!(corner(&fake.find(source.placed("Post", json!({ "index": 1 })), 0.0).await.unwrap()), (40, 90));
        assert!(is_not_found(&fake.find(source.placed("Post", json!({ "index": 2 })), 0.0).await.unwrap_err()));
    }
}

#[tokio::test(start_paused = true)]
async fn anchors_mean_the_same_for_every_source_as_texts_and_as_locators() {
    let screen = [
        item("Order 1", 10, 10),
        item("Cancel", 200, 10),
        item("Order 2", 10, 30),
        item("Order 3", 10, 50),
        item("Cancel", 200, 50),
        item("Delete it?", 10, 120),
        item("Yes", 420, 120),
        item("Yes", 20, 150),
    ];
    for source in POINTABLE {
        let fake = source.showing(&screen).await;
        for as_locator in [false, true] {
            let find = async |text, relation: &str, anchor: &str, max_distance: Option<u32>| {
                let anchor = if as_locator { json!({ "locate": { "text": anchor } }) } else { json!(anchor) };
                let query = source.placed(text, json!({ relation: anchor, "max_distance": max_distance }));
                fake.find(query, 0.0).await.map(|found| corner(&found))
            };
            assert_eq!(find("Cancel", "near", "Order 3", None).await.unwrap(), (200, 50));
            assert_eq!(find("Cancel", "right_of", "Order 1", None).await.unwrap(), (200, 10));
            assert_eq!(find("Yes", "below", "Delete it?", None).await.unwrap(), (20, 150));
            assert_eq!(find("Yes", "near", "Delete it?", Some(100)).await.unwrap(), (20, 150));
            assert_eq!(find("Yes", "near", "Delete it?", None).await.unwrap_err().code(), ErrorCode::AmbiguousTarget);
            assert!(is_not_found(&find("Cancel", "near", "Order 2", None).await.unwrap_err()));
            assert!(is_not_found(&find("Cancel", "right_of", "Order 1", Some(50)).await.unwrap_err()));
            assert!(is_not_found(&find("Cancel", "near", "Ordr 1", None).await.unwrap_err()));
        }
    }
}

#[tokio::test(start_paused = true)]
async fn within_waits_for_its_container_and_searches_only_there() {
    for source in POINTABLE {
        let fake = source.showing(&[item("OK", 300, 150)]).await;
        let dialog = item("::::::::::::::::", 40, 30);
        let inside = source.placed("OK", json!({ "within": { "locate": { "text": dialog.text } } }));
        let error = fake.find(inside.clone(), 1.0).await.unwrap_err();
        assert!(error.code() == ErrorCode::TextNotFound && error.message().contains("in the search for"), "{error}");
        fake.play(vec![(1000, vec![item("OK", 300, 150), dialog, item("OK", 80, 30)])]);
        assert_eq!(corner(&fake.find(inside, 5.0).await.unwrap()), (80, 30));
    }
}

#[tokio::test(start_paused = true)]
async fn locators_nest_only_so_deep() {
    let nested = (0..9).fold(Text.query("a"), |inner, _| Query::default().text("a").within(inner).into());
    assert_eq!(Text.showing(&[]).await.find(nested, 0.0).await.unwrap_err().code(), ErrorCode::LimitExceeded);
}

#[tokio::test(start_paused = true)]
async fn a_label_that_is_blank_for_a_moment_has_not_gone() {
    let label = || vec![item("Saving", 40, 30)];
    for source in EVERY {
        for (blank, starts_blank) in [(150, false), (300, false), (300, true)] {
            let fake = source.showing(&label()).await;
            if starts_blank {
                fake.show(&[]);
            }
            let flicker = (0..6).flat_map(|_| [(blank, label()), (200, Vec::new())]).collect::<Vec<_>>();
            let lasts = flicker.iter().map(|(milliseconds, _)| *milliseconds as f64 / 1000.0).sum::<f64>();
            fake.play(flicker);
            let (outcome, seconds) = timed(fake.wait_until_gone(source.query("Saving"), 30.0)).await;
            assert!(
                outcome.is_ok() && (lasts..lasts + 0.8).contains(&seconds),
                "{outcome:?} after {seconds} of {lasts}"
            );
        }
    }
}

#[tokio::test(start_paused = true)]
async fn what_is_not_on_a_still_screen_has_gone_at_once_and_on_a_moving_one_soon() {
    for source in EVERY {
        let fake = source.showing(&[item("Ready", 40, 30)]).await;
        let (outcome, seconds) = timed(fake.wait_until_gone(source.query("Saving"), 0.0)).await;
        assert!(outcome.is_ok() && seconds < 0.01);
        assert_eq!(fake.wait_until_gone(source.query("Ready"), 1.0).await.unwrap_err().code(), ErrorCode::Timeout);

        fake.show(&[]);
        fake.play((0..100).map(|step| (70, vec![item("Clock", 40 + step % 2 * 8, 90)])).collect());
        let (outcome, seconds) = timed(fake.wait_until_gone(source.query("Saving"), 0.0)).await;
        assert!(outcome.is_ok() && seconds < 1.2, "{seconds}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_text_that_a_progress_bar_spoils_has_not_gone_but_a_changed_one_has() {
    for source in [Text, TargetByOcr] {
        let label = item("Importing records", 40, 30);
        let fake = source.showing(std::slice::from_ref(&label)).await;
        let spoiled = vec![Item { bar_edge: Some(100), ..label }];
        fake.play(vec![(500, spoiled), (4000, vec![item("Importing recordz", 40, 30)])]);
        let (outcome, seconds) = timed(fake.wait_until_gone(source.query("Importing records"), 30.0)).await;
        assert!(outcome.is_ok() && (4.5..5.3).contains(&seconds), "{outcome:?} after {seconds}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_misspelt_anchor_is_no_evidence_but_one_that_went_with_its_match_is() {
    for source in POINTABLE {
        let other_row = [item("Order 2", 10, 60), item("Saving", 120, 60)];
        let fake =
            source.showing(&[&[item("Order 1", 10, 30), item("Saving", 120, 30)], &other_row[..]].concat()).await;
        let near = |anchor| source.placed("Saving", json!({ "near": anchor }));
        assert!(is_not_found(&fake.wait_until_gone(near("Ordr 1"), 2.0).await.unwrap_err()));
        fake.play(vec![(500, other_row.to_vec())]);
        fake.wait_until_gone(near("Order 1"), 5.0).await.unwrap();
    }
}

#[tokio::test(start_paused = true)]
async fn a_program_that_does_not_answer_may_still_have_the_element() {
    let fake = Element.showing(&[]).await;
    fake.state().has_hung_program = true;
    let error = fake.wait_until_gone(Element.query("Saving"), 1.0).await.unwrap_err();
    assert_eq!(error.code(), ErrorCode::ProgramUnresponsive);
    assert!(is_visible(&fake.finder(Element.query("Saving"), 1.0).await.unwrap()).await.is_err());

    // Once it has been seen, only its own window matters.
    fake.show(&[item("Saving", 40, 30)]);
    fake.play(vec![(500, Vec::new())]);
    fake.wait_until_gone(Element.query("Saving"), 5.0).await.unwrap();
}

#[tokio::test(start_paused = true)]
async fn is_visible_does_not_wait() {
    for source in EVERY {
        let fake = source.showing(&[item("Post", 40, 30), item("Post", 40, 90)]).await;
        fake.play(vec![(100, vec![item("Later", 40, 30)])]);
        for (text, is_there) in [("Post", true), ("Later", false)] {
            assert_eq!(is_visible(&fake.finder(source.query(text), 60.0).await.unwrap()).await.unwrap(), is_there);
        }
    }
}
