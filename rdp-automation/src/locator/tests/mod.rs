//! One suite of rules, run against every source.

mod acting;
mod drawn;
pub(crate) mod fake;
pub(crate) mod form;
mod list;
mod scripting;
mod tables;
mod waiting;

use std::time::Duration;

use rdp_agent_protocol::ui::{Click, ElementAction};
use tokio::time::Instant;

use self::fake::{Fake, Item, item, picture_of};
use super::absence::Gone;
use super::act::{Act, ActOptions};
use super::*;
use crate::found::{ActionResult, Target};
use crate::{Blob, Button, Delivery, Error, ErrorCode, Result};

#[derive(Clone, Copy, Debug, PartialEq)]
enum Source {
    Text,
    Image,
    Element,
    Window,
    TargetInTree,
    TargetByOcr,
}

use Source::*;

const EVERY: [Source; 6] = [Text, Image, Element, Window, TargetInTree, TargetByOcr];
/// Those that have anchors, and that the mouse can be aimed at.
const POINTABLE: [Source; 5] = [Text, Image, Element, TargetInTree, TargetByOcr];
const PIXELS: [Source; 3] = [Text, Image, TargetByOcr];
const TREE: [Source; 2] = [Element, TargetInTree];

impl Source {
    async fn showing(self, items: &[Item]) -> Fake {
        println!("with {self:?}");
        Fake::showing(items, !PIXELS.contains(&self)).await
    }

    fn query(self, text: &str) -> AnyQuery {
        self.placed(text, serde_json::json!({}))
    }

    /// `placement` has the fields that all kinds share, as JSON.
    fn placed(self, text: &str, placement: serde_json::Value) -> AnyQuery {
        use serde_json::from_value;
        match self {
            Text => from_value::<Query>(placement).unwrap().text(text).exact(true).into(),
            Image => from_value::<ImageQuery>(placement).unwrap().data(Blob::from(picture_of(text))).into(),
            Element => from_value::<ElementQuery>(placement).unwrap().name(text).into(),
            Window => from_value::<WindowQuery>(placement).unwrap().selector(text).into(),
            TargetInTree | TargetByOcr => from_value::<TargetQuery>(placement).unwrap().text(text).into(),
        }
    }
}

impl Fake {
    async fn finder(&self, query: AnyQuery, seconds: f64) -> Result<Finder> {
        Finder::open(&self.context(seconds), query).await
    }

    async fn find(&self, query: AnyQuery, seconds: f64) -> Result<Target> {
        find_one(&self.finder(query, seconds).await?, 0.0).await
    }

    async fn wait_until_gone(&self, query: AnyQuery, seconds: f64) -> Result<()> {
        let finder = self.finder(query, seconds).await?;
        resolve(finder.context(), Gone::new(&finder, true)).await
    }

    async fn act(&self, query: AnyQuery, action: ElementAction, seconds: f64) -> Result<ActionResult<Target>> {
        let finder = self.finder(query, seconds).await?;
        resolve(finder.context(), Act::new(&finder, action, ActOptions::new(None, None))?).await
    }

    async fn click(&self, query: AnyQuery, seconds: f64) -> Result<ActionResult<Target>> {
        self.act(query, ElementAction::Click(left_click()), seconds).await
    }
}

fn left_click() -> Click {
    Click { button: Button::Left, count: 1, modifiers: Vec::new() }
}

/// The outcome, and the seconds of virtual time that it took.
async fn timed<T>(work: impl Future<Output = T>) -> (T, f64) {
    let started = Instant::now();
    (work.await, started.elapsed().as_secs_f64())
}

fn is_not_found(error: &Error) -> bool {
    error.code().as_str().ends_with("_not_found") && error.delivery() == Delivery::NotDelivered
}

fn corner(target: &Target) -> (u32, u32) {
    target.bounds.map(|bounds| (bounds.x, bounds.y)).unwrap()
}
