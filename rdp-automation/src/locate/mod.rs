//! Finding text on the screen, and acting on it without guessing.

mod matching;
mod reading;
mod resolve;

use schemars::JsonSchema;
use serde::Serialize;

pub use matching::{Match, Query};
pub(crate) use reading::LastReading;

use crate::call::operation;
use crate::{Button, Call, Deadline, Delivery, Operation, Rect, Seconds, Session};

/// A description of text on the screen, from [`Session::locate`]. It is looked up afresh on every use.
#[derive(Clone, Debug)]
#[must_use = "a locator does nothing until it is used"]
pub struct Locator {
    session: Session,
    query: Query,
}

impl Session {
    /// Describes text to find, ignoring case and spacing. By default it may be part of a line.
    pub fn locate(&self, text: impl Into<String>) -> Locator {
        Locator { session: self.clone(), query: Query::default().text(text.into()) }
    }

    /// Reads every line on the screen.
    pub fn read_lines(&self) -> Call<ReadLines> {
        self.call(ReadLines::default())
    }
}

impl Locator {
    /// Matches only a whole line.
    pub fn exact(mut self) -> Self {
        self.query.exact = true;
        self
    }

    /// Looks only in a region.
    pub fn region(mut self, region: Rect) -> Self {
        self.query.region = Some(region);
        self
    }

    /// Picks one of several matches, counted from 0 in reading order.
    pub fn index(mut self, index: usize) -> Self {
        self.query.index = Some(index);
        self
    }

    /// Waits for the one match, and clicks it.
    pub fn click(&self) -> Call<ClickText> {
        self.call()
    }

    /// Waits for the one match.
    pub fn find(&self) -> Call<Find> {
        self.call()
    }

    /// Every match at this moment, which may be none.
    pub fn all(&self) -> Call<FindAll> {
        self.call()
    }

    fn call<P: Operation<Target = Query> + Default>(&self) -> Call<P> {
        Call { session: self.session.clone(), target: self.query.clone(), parameters: P::default() }
    }
}

/// The result of clicking on text.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Clicked {
    /// How far the click is known to have got.
    pub delivery: Delivery,
    /// What was clicked.
    pub target: Match,
}

operation! {
    /// Waits for the one match and clicks its middle, after checking that its pixels have not changed. No match, or
    /// several without an index, is an error that lists the candidates.
    pub struct ClickText {
        /// Which button.
        button: Button = Button::Left,
        /// 2 for a double click, 3 for a triple.
        count: u32 = 1,
        /// Keys to hold meanwhile, such as `ctrl`.
        modifiers: Vec<String> = Vec::new(),
        /// How long to wait for the text. A look that has begun is always finished.
        timeout: Seconds = Seconds::new(5),
    }
    async fn run(self, session, query: Query) -> Clicked {
        let (target, gesture) = resolve::for_action(session, &query, Deadline::after(self.timeout)).await?;
        gesture.click(Some(target.center()), self.button, self.count, &self.modifiers).await?;
        Ok(Clicked { delivery: Delivery::Delivered, target })
    }
}

operation! {
    /// Waits for the one match. No match, or several without an index, is an error that lists the candidates.
    pub struct Find {
        /// How long to wait for the text. A look that has begun is always finished.
        timeout: Seconds = Seconds::new(5),
    }
    async fn run(self, session, query: Query) -> Match {
        Ok(resolve::one(session, &query, Deadline::after(self.timeout)).await?.target)
    }
}

operation! {
    /// Gives every match at this moment in reading order, which may be none.
    pub struct FindAll {
        /// How long reading the screen may take.
        timeout: Seconds = Seconds::new(120),
    }
    async fn run(self, session, query: Query) -> Vec<Match> {
        let pattern = query.compile(&*crate::models::reader().await?)?;
        let reading = Deadline::after(self.timeout).limit("the screen to be read", reading::look(session, query.region)).await?;
        let matches = pattern.matches(&reading.lines).into_iter().enumerate();
        Ok(matches.filter(|(at, _)| query.index.is_none_or(|index| index == *at)).map(|(_, found)| found).collect())
    }
}

operation! {
    /// Reads every line on the screen, in reading order.
    pub struct ReadLines {
        /// Only this part of the desktop.
        region: Option<Rect> = None,
        /// How long reading the screen may take.
        timeout: Seconds = Seconds::new(120),
    }
    async fn run(self, session) -> Vec<Match> {
        let reading = Deadline::after(self.timeout).limit("the screen to be read", reading::look(session, self.region)).await?;
        Ok(reading.lines.iter().map(Match::whole).collect())
    }
}
