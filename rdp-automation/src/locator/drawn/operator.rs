//! One action's turn at the mouse and keyboard, with the means to see what they do.

use std::sync::Arc;
use std::time::Duration;

use rdp_agent_protocol::ui::{Click, ElementAction};
use rdp_ocr::Line;
use rdp_ocr::controls::{Control, Kind};
use tokio::time::Instant;

use crate::locator::backend::Input;
use crate::locator::pointing::{Aimed, INPUT_GRACE, changes_within};
use crate::locator::{Context, Finder};
use crate::ocr::ReadsText;
use crate::ocr::controls::controls_at;
use crate::ocr::models::run_cancellable;
use crate::{Button, Deadline, Delivery, Direction, Error, ErrorCode, Frame, Point, Rect, Result};

/// A program that shows nothing for this long has not taken the input.
pub(super) const PATIENCE: Duration = Duration::from_secs(5);
/// A control that keeps changing is watched for this long.
const LONGEST_WATCH: Duration = Duration::from_secs(30);
/// Drawing counts as finished after this pause. An animation is waited out for the second span at most.
const QUIET: Duration = Duration::from_millis(60);
const LONGEST_ANIMATION: Duration = Duration::from_millis(1500);
const TYPING_TIMEOUT: Duration = Duration::from_secs(30);

/// Finds controls off the async threads.
#[derive(Clone)]
pub(in crate::locator) struct Viewer(Arc<dyn ReadsText>);

impl Viewer {
    pub async fn new(context: &Context) -> Result<Self> {
        Self::for_text(context, "").await
    }

    /// One that can read the characters of a text.
    pub async fn for_text(context: &Context, text: &str) -> Result<Self> {
        let loading = context.backend.text_reader(None, text.to_owned());
        context.progress.without_counting(loading).await.map(Self)
    }

    /// The lines that reach into an area.
    pub async fn lines(&self, frame: &Frame, area: Rect) -> Result<Vec<Line>> {
        let reader = self.0.clone();
        let frame = frame.clone();
        let lines = run_cancellable(move |cancel| reader.read(&frame, area.clipped_to(frame.bounds()), cancel)).await?;
        Ok(lines.iter().filter(|line| area.overlaps(line.area)).cloned().collect())
    }

    /// The controls that reach into the rows of an area.
    pub async fn controls(&self, frame: &Frame, area: Rect) -> Result<Vec<Control>> {
        let reader = self.0.clone();
        let frame = frame.clone();
        run_cancellable(move |cancel| controls_at(&*reader, &frame, area, cancel)).await
    }
}

/// What one look at a control says of an action.
pub(super) enum Verdict {
    Done,
    /// The pixels do not tell. That stands once they have stayed the same for this long.
    Unsure(Duration),
    NotYet,
}

/// How watching a control has ended.
pub(super) enum Watched {
    Done(Control),
    Unsure,
    /// With the control as it was last seen.
    Failed(Option<Control>),
}

/// The turn at the input.
enum Turn {
    Aimed(Box<(Finder, Aimed)>),
    Unaimed(Box<dyn Input>),
}

pub(super) struct Operator {
    pub context: Context,
    pub viewer: Viewer,
    /// What is acted on, for messages.
    pub name: String,
    turn: Turn,
    /// Until then, a click is as strict as any other on a match.
    has_pointed: bool,
    has_sent: bool,
    /// Whether one click is all of the action, so that seeing its effect proves that it hit.
    may_settle_a_doubt: bool,
    /// Why the first click may have hit something else.
    pub doubt: Option<Error>,
}

impl Operator {
    pub async fn new(finder: &Finder, mut aimed: Aimed, kind: Kind) -> Result<Self> {
        // Only rows and what stands in them sort themselves. A tab does move when it is chosen.
        if !matches!(kind, Kind::ListItem | Kind::TreeItem | Kind::CheckBox) {
            aimed.expect_no_moves();
        }
        let may_settle_a_doubt = !matches!(kind, Kind::Field | Kind::DropDown | Kind::Heading);
        let viewer = Viewer::new(finder.context()).await?;
        let turn = Turn::Aimed(Box::new((finder.clone(), aimed)));
        Ok(Self { may_settle_a_doubt, ..Self::with_turn(finder, viewer, turn) })
    }

    /// Waits for a turn at the input.
    pub async fn unaimed(finder: &Finder) -> Result<Self> {
        let context = finder.context();
        let viewer = Viewer::new(context).await?;
        let input = context.backend.take_input(context.deadline()).await?;
        Ok(Self::with_turn(finder, viewer, Turn::Unaimed(input)))
    }

    fn with_turn(finder: &Finder, viewer: Viewer, turn: Turn) -> Self {
        Self {
            context: finder.context().clone(),
            viewer,
            name: finder.describe().to_owned(),
            turn,
            has_pointed: false,
            has_sent: false,
            may_settle_a_doubt: false,
            doubt: None,
        }
    }

    pub fn frame(&self) -> Result<Frame> {
        self.context.backend.frame()
    }

    /// After the first input, a failure is no longer safe to retry blindly.
    pub fn with_delivery(&self, error: Error) -> Error {
        let is_understated = self.has_sent && error.delivery() == Delivery::NotDelivered;
        if is_understated { error.with_delivery(Delivery::Delivered) } else { error }
    }

    fn input(&mut self) -> &mut dyn Input {
        match &mut self.turn {
            Turn::Aimed(aim) => &mut *aim.1.input,
            Turn::Unaimed(input) => &mut **input,
        }
    }

    fn grace(&self) -> Deadline {
        self.context.deadline().at_least(INPUT_GRACE)
    }

    pub async fn click(&mut self, at: Point) -> Result<()> {
        let click = ElementAction::Click(Click { button: Button::Left, count: 1, modifiers: Vec::new() });
        let is_first = !std::mem::replace(&mut self.has_pointed, true);
        if is_first && let Turn::Aimed(aim) = &mut self.turn {
            let (finder, aimed) = &mut **aim;
            match aimed.perform(finder, &click, at).await {
                Err(error) if error.code() == ErrorCode::TargetChanged && self.may_settle_a_doubt => {
                    self.doubt = Some(error)
                }
                outcome => outcome?,
            }
        } else {
            let deadline = self.grace();
            self.input().perform(&click, at, deadline).await?;
        }
        self.has_sent = true;
        Ok(())
    }

    pub async fn hover(&mut self, at: Point) -> Result<()> {
        // What was aimed at may be scrolled away from here on.
        self.has_pointed = true;
        let deadline = self.grace();
        self.input().perform(&ElementAction::Hover, at, deadline).await
    }

    pub async fn press(&mut self, chord: &str) -> Result<()> {
        let deadline = self.grace();
        self.input().press(chord, deadline).await
    }

    pub async fn scroll(&mut self, at: Point, direction: Direction, notches: u32) -> Result<()> {
        let deadline = self.grace();
        self.input().scroll(at, direction, notches, deadline).await
    }

    /// Fails if the text could not be typed, and sends nothing.
    pub async fn check_text(&mut self, text: &str, is_secret: bool) -> Result<()> {
        let deadline = self.context.deadline().at_least(TYPING_TIMEOUT);
        self.input().check_text(text, is_secret, deadline).await
    }

    pub async fn type_text(&mut self, text: &str, is_secret: bool) -> Result<()> {
        let deadline = self.context.deadline().at_least(TYPING_TIMEOUT);
        self.input().type_text(text, is_secret, deadline).await
    }

    /// Whether a place changes after frame `since`, before `patience` is over.
    pub async fn reacts(&self, place: Rect, since: u64, patience: Duration) -> Result<bool> {
        changes_within(&self.context, place, since, patience).await
    }

    /// Lets the drawing in a place come to an end, and gives the frame then.
    pub async fn settled(&self, place: Rect) -> Result<Frame> {
        let backend = &self.context.backend;
        let animation = Deadline::after(LONGEST_ANIMATION);
        loop {
            backend.let_drawing_pause(QUIET, Some(place), animation).await;
            // A busy server can also pause in the middle of a picture, which then shows two moments at once.
            let frame = self.frame()?;
            backend.await_whole_picture(self.context.deadline().at_least(LONGEST_WATCH)).await?;
            if !backend.has_changed(frame.seq(), place)? || animation.has_passed() {
                return self.frame();
            }
        }
    }

    /// Looks at the control that `pick` chooses after each change of a place, until `judge` is content.
    pub async fn watch(
        &self,
        place: Rect,
        pick: impl Fn(&Control) -> bool + Send + Sync,
        judge: impl Fn(&Frame, Option<&Control>) -> Verdict + Send + Sync,
    ) -> Result<Watched> {
        let backend = &self.context.backend;
        let end = Deadline::after(LONGEST_WATCH);
        let mut changed_at = Instant::now();
        loop {
            let frame = self.frame()?;
            let controls = self.viewer.controls(&frame, place).await?;
            let control = controls.into_iter().filter(&pick).min_by_key(|control| control.area.y.abs_diff(place.y));
            let (rest, outcome) = match (judge(&frame, control.as_ref()), control) {
                (Verdict::Done, Some(control)) => return Ok(Watched::Done(control)),
                (Verdict::Unsure(rest), _) => (rest, Watched::Unsure),
                (_, control) => (PATIENCE, Watched::Failed(control)),
            };
            // A caret's blink is worth another look, but it does not put the verdict off.
            let until = end.within((changed_at + rest).saturating_duration_since(Instant::now()));
            if until.has_passed() || !backend.wait_for_change(frame.seq(), Some(place), until).await? {
                backend.catch_up(Deadline::after(INPUT_GRACE)).await;
                if end.has_passed() || !backend.has_changed(frame.seq(), place)? {
                    return Ok(outcome);
                }
            }
            if backend.has_changed(frame.seq(), place)? {
                changed_at = Instant::now();
            }
        }
    }
}

/// Picks the control that stands where another did. A field with a list of suggestions can pass for a drop-down list.
pub(super) fn in_place_of(before: &Control) -> impl Fn(&Control) -> bool + Send + Sync + use<> {
    let family = |kind: Kind| match kind {
        Kind::DropDown => Kind::Field,
        Kind::RadioButton => Kind::CheckBox,
        other => other,
    };
    let Control { kind, area, .. } = *before;
    move |now| family(now.kind) == family(kind) && now.area.contains(area.center()) && area.contains(now.area.center())
}
