//! Clicking, hovering and dragging.

use super::*;
use crate::Point;

fn rows(first: &str, second: &str) -> Vec<Item> {
    vec![item(first, 40, 30), item(second, 40, 60)]
}

/// Scenes in which the two rows change places every so many milliseconds.
fn swapping_rows(times: u32, milliseconds: u64) -> Vec<(u64, Vec<Item>)> {
    let scene = |step: u32| if step.is_multiple_of(2) { rows("Quit", "Post") } else { rows("Post", "Quit") };
    (0..times).map(|step| (milliseconds, scene(step))).collect()
}

#[tokio::test(start_paused = true)]
async fn a_match_on_a_still_screen_is_clicked_once_and_at_once_even_with_no_time_left() {
    for source in POINTABLE {
        let fake = source.showing(&rows("Post", "Quit")).await;
        let (clicked, seconds) = timed(fake.click(source.query("Post"), 0.0)).await;
        assert_eq!((clicked.unwrap().delivery, fake.hit_texts()), (Delivery::Delivered, vec!["Post".to_owned()]));
        assert!(seconds < 0.01 && fake.state().looks <= 2, "{seconds}");
    }
}

#[tokio::test(start_paused = true)]
async fn nothing_is_sent_without_exactly_one_match() {
    for source in POINTABLE {
        let fake = source.showing(&rows("Post", "Post")).await;
        assert_eq!(fake.click(source.query("Post"), 1.0).await.unwrap_err().code(), ErrorCode::AmbiguousTarget);
        assert!(is_not_found(&fake.click(source.query("Quit"), 1.0).await.unwrap_err()));
        assert!(fake.hit_texts().is_empty());
    }
}

#[tokio::test(start_paused = true)]
async fn an_action_waits_while_a_person_has_control_but_only_until_its_deadline() {
    for source in POINTABLE {
        let fake = source.showing(&rows("Post", "Quit")).await;
        fake.set_control(true);
        let (outcome, seconds) = timed(fake.click(source.query("Post"), 2.0)).await;
        assert!(outcome.unwrap_err().code() == ErrorCode::Timeout && (2.0..2.01).contains(&seconds));
        let giving_back = async {
            tokio::time::sleep(Duration::from_secs(1)).await;
            assert!(fake.hit_texts().is_empty());
            fake.set_control(false);
        };
        tokio::join!(fake.click(source.query("Post"), 5.0), giving_back).0.unwrap();
    }
}

#[tokio::test(start_paused = true)]
async fn a_disabled_control_is_waited_for_however_its_name_is_cased() {
    let disabled = Item { is_disabled: true, ..item("Approve", 40, 30) };
    for (source, name) in [(TREE[0], "Approve"), (TREE[1], "Approve"), (TargetInTree, "approve")] {
        let fake = source.showing(std::slice::from_ref(&disabled)).await;
        let (outcome, seconds) = timed(fake.click(source.query(name), 2.0)).await;
        assert!(
            outcome.unwrap_err().code() == ErrorCode::ElementNotReady && seconds >= 2.0 && fake.hit_texts().is_empty()
        );
        fake.play(vec![(700, vec![item("Approve", 40, 30)])]);
        fake.click(source.query(name), 2.0).await.unwrap();
        assert_eq!(fake.hit_texts(), ["Approve"]);
    }
}

#[tokio::test(start_paused = true)]
async fn a_list_that_keeps_sorting_itself_is_refused_until_it_rests() {
    for source in PIXELS {
        let fake = source.showing(&rows("Post", "Quit")).await;
        fake.play(swapping_rows(40, 150));
        tokio::time::sleep(Duration::from_millis(520)).await;
        let error = fake.click(source.query("Post"), 3.0).await.unwrap_err();
        assert!(
            error.code() == ErrorCode::TargetChanged && error.is_safe_to_retry() && fake.hit_texts().is_empty(),
            "{error}"
        );
        fake.click(source.query("Post"), 5.0).await.unwrap();
        assert_eq!(fake.hit_texts(), ["Post"]);
    }
}

#[tokio::test(start_paused = true)]
async fn a_click_that_a_change_has_crossed_is_uncertain_and_a_reaction_is_no_such_change() {
    for source in PIXELS {
        for (change_after, is_crossed) in [(120, true), (230, false)] {
            let fake = source.showing(&rows("Post", "Quit")).await;
            fake.state().round_trip = Duration::from_millis(200);
            fake.play(vec![(change_after, rows("Quit", "Post"))]);
            let outcome = fake.click(source.query("Post"), 5.0).await;
            assert_eq!(fake.hit_texts(), [if is_crossed { "Quit" } else { "Post" }]);
            let failure = outcome.err().map(|error| (error.code(), error.delivery()));
            assert_eq!(failure, is_crossed.then_some((ErrorCode::TargetChanged, Delivery::Uncertain)));
        }
    }
}

#[tokio::test(start_paused = true)]
async fn a_match_that_is_known_to_move_is_looked_at_again_after_the_click() {
    for source in PIXELS {
        let fake = source.showing(&rows("Post", "Quit")).await;
        fake.play(swapping_rows(4, 1000));
        tokio::time::sleep(Duration::from_millis(3960)).await;
        assert_eq!(fake.click(source.query("Post"), 5.0).await.unwrap_err().delivery(), Delivery::Uncertain);
    }
}

#[tokio::test(start_paused = true)]
async fn a_name_that_the_opened_dialog_repeats_is_no_move_and_a_dialog_that_jumps_is_one() {
    for (old_title, is_a_move) in [("Values", false), ("Edit", true)] {
        let fake = Text.showing(&[]).await;
        fake.show(&[item(old_title, 300, 10), item("Closed", 120, 60)]);
        let program = fake.clone();
        tokio::spawn(async move {
            while program.hit_texts().is_empty() {
                tokio::time::sleep(Duration::from_millis(10)).await;
            }
            tokio::time::sleep(Duration::from_millis(50)).await;
            let dialog = [item("Edit", 200, 24), item("Closed", 120, 100)];
            program.show_window(crate::Rect::new(100, 20, 280, 160), 230, &dialog);
        });
        assert_eq!(fake.click(Text.query("Closed"), 5.0).await.is_err(), is_a_move);
    }
}

#[tokio::test(start_paused = true)]
async fn a_match_that_leaves_at_the_click_and_comes_back_is_uncertain() {
    for source in PIXELS {
        let fake = source.showing(&rows("Post", "Quit")).await;
        let mut scenes = swapping_rows(5, 1000);
        scenes.push((30, rows("Post", "Quit")));
        fake.play(scenes);
        tokio::time::sleep(Duration::from_millis(4960)).await;
        assert_eq!(fake.click(source.query("Post"), 5.0).await.unwrap_err().delivery(), Delivery::Uncertain);
    }
}

#[tokio::test(start_paused = true)]
async fn a_move_that_a_busy_program_draws_long_after_the_pointers_highlight_is_uncertain() {
    for source in PIXELS {
        let fake = source.showing(&rows("Post", "Quit")).await;
        let highlighted = vec![item("Post", 41, 30), item("Quit", 40, 60)];
        let mut scenes = swapping_rows(4, 1000);
        scenes.extend([(1000, highlighted), (250, rows("Quit", "Post"))]);
        fake.play(scenes);
        tokio::time::sleep(Duration::from_millis(4960)).await;
        assert_eq!(fake.click(source.query("Post"), 5.0).await.unwrap_err().delivery(), Delivery::Uncertain);
    }
}

#[tokio::test(start_paused = true)]
async fn a_row_of_a_list_that_sorts_itself_every_two_seconds_is_looked_at_again_after_the_click() {
    for source in PIXELS {
        let fake = source.showing(&rows("Post", "Quit")).await;
        fake.play(vec![(2000, rows("Post", "Void")), (2000, rows("Post", "Quit")), (2000, rows("Quit", "Post"))]);
        tokio::time::sleep(Duration::from_millis(5960)).await;
        assert_eq!(fake.click(source.query("Post"), 5.0).await.unwrap_err().delivery(), Delivery::Uncertain);
    }
}

#[tokio::test(start_paused = true)]
async fn a_list_that_has_moved_at_one_click_is_watched_at_the_next_although_every_move_looks_like_a_reaction() {
    for source in PIXELS {
        let fake = source.showing(&rows("Quit", "Void")).await;
        fake.show(&rows("Post", "Quit"));
        for next in [rows("Quit", "Post"), rows("Post", "Quit"), rows("Quit", "Post")] {
            tokio::time::sleep(Duration::from_millis(1000)).await;
            fake.play(vec![(40, next)]);
            assert_eq!(fake.click(source.query("Post"), 5.0).await.unwrap_err().delivery(), Delivery::Uncertain);
        }
    }
}

#[tokio::test(start_paused = true)]
async fn a_row_that_has_stayed_while_its_neighbour_changed_is_looked_at_again_after_the_click() {
    for source in PIXELS {
        let fake = source.showing(&rows("Post", "Quit")).await;
        fake.play(vec![(150, rows("Post", "Void")), (150, rows("Post", "Quit")), (150, rows("Quit", "Post"))]);
        tokio::time::sleep(Duration::from_millis(420)).await;
        assert_eq!(fake.click(source.query("Post"), 5.0).await.unwrap_err().delivery(), Delivery::Uncertain);
    }
}

#[tokio::test(start_paused = true)]
async fn a_row_that_rests_by_chance_is_refused_while_its_neighbours_go_on() {
    for source in PIXELS {
        let fake = source.showing(&rows("Post", "Quit")).await;
        let mut scenes = swapping_rows(4, 150);
        scenes.extend((0..20).map(|turn| (150, rows("Post", ["Void", "Quit"][turn % 2]))));
        fake.play(scenes);
        tokio::time::sleep(Duration::from_millis(520)).await;
        let error = fake.click(source.query("Post"), 2.0).await.unwrap_err();
        assert!(error.code() == ErrorCode::TargetChanged && fake.hit_texts().is_empty(), "{error}");
    }
}

#[tokio::test(start_paused = true)]
async fn sorting_that_begins_after_a_click_is_not_all_taken_for_its_reaction() {
    for source in PIXELS {
        let fake = source.showing(&rows("Post", "Quit")).await;
        fake.click(source.query("Post"), 5.0).await.unwrap();
        fake.play(swapping_rows(40, 150));
        tokio::time::sleep(Duration::from_millis(670)).await;
        let error = fake.click(source.query("Post"), 2.0).await.unwrap_err();
        assert!(error.code() == ErrorCode::TargetChanged && error.is_safe_to_retry(), "{error}");
        assert_eq!(fake.hit_texts(), ["Post"]);
    }
}

#[tokio::test(start_paused = true)]
async fn after_one_change_a_move_along_the_list_is_uncertain_and_the_next_dialogs_button_is_not() {
    for source in PIXELS {
        for (next, is_uncertain) in [(rows("Quit", "Post"), true), (vec![item("Post", 300, 150)], false)] {
            let fake = source.showing(&rows("Quit", "Void")).await;
            fake.play(vec![(10, rows("Post", "Quit")), (150, next)]);
            tokio::time::sleep(Duration::from_millis(100)).await;
            let delivery = fake.click(source.query("Post"), 5.0).await.err().map(|error| error.delivery());
            assert_eq!(delivery, is_uncertain.then_some(Delivery::Uncertain));
        }
    }
}

#[tokio::test(start_paused = true)]
async fn an_animation_elsewhere_does_not_hold_a_click_up() {
    for source in POINTABLE {
        let fake = source.showing(&rows("Post", "Quit")).await;
        fake.play(
            (0..500).map(|step| (20, vec![item("Post", 40, 30), item("Busy", 200 + step % 2 * 8, 90)])).collect(),
        );
        tokio::time::sleep(Duration::from_secs(1)).await;
        let (outcome, seconds) = timed(fake.click(source.query("Post"), 5.0)).await;
        assert!(outcome.is_ok() && seconds < 0.7, "{outcome:?} after {seconds}");
    }
}

#[tokio::test(start_paused = true)]
async fn an_offset_counts_from_the_middle_and_a_drag_waits_for_both_ends() {
    for source in PIXELS {
        let fake = source.showing(&rows("Post", "Quit")).await;
        let beside = ElementAction::ClickBeside { click: left_click(), offset: Point { x: 190, y: -2 } };
        fake.act(source.query("Post"), beside, 0.0).await.unwrap();
        assert_eq!(fake.hit_texts(), ["246,34"]);
    }
    for source in POINTABLE {
        let fake = source.showing(&rows("Post", "Quit")).await;
        fake.play(vec![(1000, rows("Post", "Archive"))]);
        let finder = fake.finder(source.query("Post"), 5.0).await.unwrap();
        let destination = Some(Finder::open(finder.context(), source.query("Archive")).await.unwrap());
        let drag = |to| ElementAction::Drag { to, button: Button::Left, modifiers: Vec::new(), seconds: 0.25 };
        let options = ActOptions { destination, ..ActOptions::new(None, None) };
        resolve(finder.context(), Act::new(&finder, drag(Point::default()), options).unwrap()).await.unwrap();
        assert_eq!(fake.state().actions, [(drag(Point { x: 68, y: 66 }), "Post".to_owned())]);
    }
}

#[tokio::test(start_paused = true)]
async fn what_needs_the_tree_is_never_done_by_pixels_instead() {
    let fake = TargetByOcr.showing(&rows("Urgent", "Quit")).await;
    let error = fake.act(TargetByOcr.query("Urgent"), ElementAction::Toggle { to: Some(true) }, 1.0).await.unwrap_err();
    assert!(error.code() == ErrorCode::ActionUnsupported && fake.hit_texts().is_empty());
}
