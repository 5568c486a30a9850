//! Reading and searching a drawn table that has to be scrolled.

use super::list::{Dice, HEADING, List};
use super::*;
use crate::Deadline;
use crate::locator::backend::Backend;
use crate::locator::drawn::{read_table, seek};

/// The rows, and why some may be missing.
async fn read(list: &List) -> (Vec<String>, Option<String>) {
    let fake = list.clone().open().await;
    let finder = fake.finder(TargetByOcr.query(HEADING), 2.0).await.unwrap();
    let look = finder.look().await.unwrap();
    let heading = finder.choose(&look).await.unwrap().unwrap().drawn.unwrap();
    let deadline = Deadline::after(Duration::from_secs(300));
    let table = read_table(&finder, &heading.control, &look, deadline).await.unwrap();
    assert_eq!(table.complete, table.gap.is_none());
    (table.rows.concat(), table.gap)
}

fn stalling(seed: u64) -> List {
    let mut dice = Dice(seed);
    let mut list = List {
        pixels_per_notch: [20, 53, 60, 120][dice.below(4) as usize],
        loses_its_first_turn: dice.below(3) == 0,
        sticks_to_its_ends: dice.below(3) == 0,
        longest_stall: Duration::from_millis([400, 1000, 2000][dice.below(3) as usize]),
        seed,
        ..List::of(19 + dice.below(40))
    };
    list.offset = dice.below(2) * dice.below(list.furthest_offset());
    list
}

#[tokio::test(start_paused = true)]
async fn each_row_comes_once_wherever_the_table_stands_and_ends() {
    // Eighteen rows fit, and a notch is three rows.
    for count in [0, 5, 17, 19, 21, 22, 60] {
        for is_at_its_end in [false, true] {
            let mut list = List::of(count);
            list.offset = if is_at_its_end { list.furthest_offset() } else { 0 };
            assert_eq!(read(&list).await, (list.rows.clone(), None), "{count} {is_at_its_end}");
        }
    }
}

#[tokio::test(start_paused = true)]
async fn rows_that_come_after_their_headings_are_read_too() {
    for milliseconds in [30, 200, 700, 1200] {
        let list = List { loading_time: Duration::from_millis(milliseconds), ..List::of(40) };
        assert_eq!(read(&list).await, (list.rows.clone(), None), "{milliseconds}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_program_that_stalls_and_draws_in_parts_never_gives_a_wrong_table_and_seldom_a_short_one() {
    let mut incomplete = Vec::new();
    for seed in 0..200 {
        let list = stalling(seed);
        match read(&list).await {
            (rows, None) => assert_eq!(rows, list.rows, "seed {seed}"),
            (_, Some(gap)) => incomplete.push((seed, gap)),
        }
    }
    assert!(incomplete.len() <= 2, "{incomplete:?}");
}

#[tokio::test(start_paused = true)]
async fn a_gliding_table_on_a_stalling_server_loses_none_of_its_equal_rows() {
    let mut incomplete = Vec::new();
    for seed in 0..200 {
        let mut list = List { glides: true, arrives_upwards: true, pixels_per_notch: 102, ..stalling(seed) };
        list.rows = List::of(60).rows;
        let repeated = list.rows[15 + seed as usize % 8].clone();
        list.rows[15 + seed as usize % 8..][..3].fill(repeated);
        match read(&list).await {
            (rows, None) => assert_eq!(rows, list.rows, "seed {seed}"),
            (_, Some(gap)) => incomplete.push((seed, gap)),
        }
    }
    assert!(incomplete.len() <= 2, "{incomplete:?}");
}

#[tokio::test(start_paused = true)]
async fn equal_rows_are_kept_and_a_page_full_of_them_is_a_gap() {
    let mut list = List::of(60);
    for row in [7, 8, 25, 26, 27, 59] {
        list.rows[row] = list.rows[row - 1].clone();
    }
    assert_eq!(read(&list).await, (list.rows.clone(), None));

    list.pixels_per_notch = 53;
    list.rows[10..50].fill("12345678".to_owned());
    assert!(read(&list).await.1.is_some_and(|gap| gap.contains("equal")));
}

#[tokio::test(start_paused = true)]
async fn a_row_that_was_scrolled_to_stays_where_it_was_found() {
    let mut missed = Vec::new();
    for seed in 0..200 {
        let list = stalling(seed);
        let wanted = &list.rows[if list.offset < 40 { list.rows.len() - 1 - seed as usize % 3 } else { 0 }];
        let fake = list.clone().open().await;
        let finder = fake.finder(Text.query(wanted), 300.0).await.unwrap();
        let Ok(Some(found)) = seek(&finder, &finder.look().await.unwrap()).await else {
            missed.push(seed);
            continue;
        };
        let frame = fake.screen();
        tokio::time::sleep(Duration::from_secs(30)).await;
        assert!(!fake.has_changed(frame.seq(), found.bounds.unwrap()).unwrap(), "seed {seed}");
    }
    assert!(missed.len() <= 2, "{missed:?}");
}
