//! Scrolling the panes of a screen in search of something that is not in view.

use std::time::Duration;

use rdp_ocr::controls::{Control, Kind};

use super::operator::Operator;
use super::pane::Pane;
use crate::found::Target;
use crate::locator::Finder;
use crate::locator::finder::Look;
use crate::ocr::controls::{Windows, is_row};
use crate::{Direction, Rect, Result};

/// How long panes may be searched, however little of the call's timeout is left.
const SEARCH_TIMEOUT: Duration = Duration::from_secs(60);
const MOST_PANES: usize = 6;

/// Pages through each pane, down and then up, until the locator has its match. `None` if no pane has one.
pub(in crate::locator) async fn seek(finder: &Finder, look: &Look) -> Result<Option<Target>> {
    let mut operator = Operator::unaimed(finder).await?;
    let deadline = operator.context.deadline().at_least(SEARCH_TIMEOUT);
    let screen = look.frame().bounds();
    let mut controls = operator.viewer.controls(look.frame(), screen).await?;
    let windows = Windows::of(look.frame(), &controls)?;
    let region = look.scope.region.unwrap_or(screen);
    let is_in_scope = |area: Rect| {
        region.contains(area.center()) && !look.scope.covered.iter().any(|cover| cover.contains(area.center()))
    };
    controls.retain(|control| is_in_scope(control.area));
    let mut panes = panes_among(&controls, region);
    // Those in a window that nothing covers come first.
    panes.sort_by_key(|(first, _)| windows.at(*first).is_some_and(|window| !windows.covering(window).is_empty()));

    for (_, mut pane) in panes.into_iter().take(MOST_PANES) {
        let mut frame = pane.enter(&mut operator).await?;
        'directions: for direction in [Direction::Down, Direction::Up] {
            loop {
                if deadline.has_passed() {
                    return Err(deadline.missed(&format!("{} to be scrolled into view", finder.describe())));
                }
                match pane.next_view(&mut operator, &frame, direction).await? {
                    Some(next) => frame = next,
                    None if pane.view.is_none() => break 'directions,
                    None => break,
                }
                // A half-drawn picture can show the match twice.
                if !matches!(whole_match(finder).await, Ok(None)) {
                    frame = pane.come_to_rest(&mut operator, direction).await?;
                    if let Some(found) = whole_match(finder).await? {
                        return Ok(Some(found));
                    }
                }
            }
        }
    }
    Ok(None)
}

async fn whole_match(finder: &Finder) -> Result<Option<Target>> {
    Ok(finder.choose(&finder.look().await?).await?.filter(|found| !found.is_clipped()))
}

/// What may scroll, the largest first, each with a place in it: what has a scroll bar, each run of rows, and the region itself.
fn panes_among(controls: &[Control], region: Rect) -> Vec<(Rect, Pane)> {
    let mut lists = Vec::<Rect>::new();
    for row in controls.iter().filter(|control| is_row(control.kind) && control.kind != Kind::MenuItem) {
        let mut joined = row.area;
        lists.retain(|list| {
            let is_same_list = list.grown_by(3 * row.area.height, row.area.height).overlaps(row.area);
            if is_same_list {
                joined = joined.union(*list);
            }
            !is_same_list
        });
        lists.push(joined);
    }
    let bars = controls
        .iter()
        .filter(|control| control.kind == Kind::ScrollBar && control.area.height > 3 * control.area.width);
    let mut areas = Vec::<Rect>::new();
    for bar in bars.map(|bar| bar.area) {
        let is_beside = |list: &&Rect| list.x < bar.x && bar.rows().contains(&(list.y + list.height / 2));
        let left = lists.iter().filter(is_beside).max_by_key(|list| list.right()).map_or(region.x, |list| list.x);
        areas.push(Rect::spanning(left.min(bar.x)..bar.x, bar.rows()));
    }
    lists.retain(|list| list.height > 40 && !areas.iter().any(|area| area.overlaps(*list)));
    let with_bars = areas.clone();
    areas.extend(lists);
    areas.retain(|area| !area.is_empty());
    areas.sort_by_key(|area| std::cmp::Reverse(area.width * area.height));
    if !areas.iter().any(|area| area.contains(region.center())) {
        areas.push(region);
    }
    let pane = |area: Rect| {
        // The wheel changes the value of a list or a spin box that passes under the pointer.
        let is_input = |control: &&Control| {
            matches!(control.kind, Kind::Field | Kind::DropDown | Kind::Tab) && control.area.overlaps(area)
        };
        let is_safe =
            |x: &u32| !controls.iter().filter(is_input).any(|input| input.area.grown(4).columns().contains(x));
        let x = [4, 3, 5, 2, 6, 1, 7].map(|eighths| area.x + area.width * eighths / 8).into_iter().find(is_safe)?;
        let mut pane = Pane::within(area, (x as i32, area.center().y).into());
        pane.has_scroll_bar = with_bars.contains(&area);
        Some((area, pane))
    };
    areas.into_iter().filter_map(pane).collect()
}
