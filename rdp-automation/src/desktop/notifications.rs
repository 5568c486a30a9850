//! Desktop notifications.

use rdp_agent_protocol::ui::{Ask, ElementAction, Notice, RealInput, UiCommand};
use schemars::JsonSchema;
use serde::Serialize;

use crate::agent::{ui, ui_action};
use crate::found::{Refs, UiAction};
use crate::locator::{ElementQuery, ref_number};
use crate::operation::Overrun;
use crate::operation::prelude::*;
use crate::{Deadline, Delivery, ErrorCode, Seconds};

/// The notifications on the screen, from [`Session::notifications`].
#[derive(Clone, Copy, Debug)]
pub struct Notifications<'a>(&'a Session);

impl Session {
    /// The notifications on the screen. They need the [agent](crate::agent).
    pub fn notifications(&self) -> Notifications<'_> {
        Notifications(self)
    }
}

impl Notifications<'_> {
    /// Lists them.
    pub fn list(self) -> Call<ListNotifications> {
        self.0.call(ListNotifications::default())
    }

    /// Closes the one with this ref.
    pub fn dismiss(self, notification: impl Into<String>) -> Call<DismissNotification> {
        self.0.call(DismissNotification::default().notification(notification.into()))
    }

    /// Closes them all.
    pub fn dismiss_all(self) -> Call<DismissNotification> {
        self.0.call(DismissNotification::default())
    }

    /// Presses a button of the one with this ref.
    pub fn act(self, notification: impl Into<String>, action: impl Into<String>) -> Call<ActOnNotification> {
        self.0.call(ActOnNotification::default().notification(notification.into()).action(action.into()))
    }
}

/// A notification on the screen.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Notification {
    /// Names it for `dismiss` and `act`.
    #[serde(rename = "ref")]
    pub reference: String,
    /// Its first text.
    pub title: String,
    /// Its other texts, one to a line.
    pub body: String,
    /// The names of its buttons.
    pub actions: Vec<String>,
}

async fn list(session: &Session) -> Result<Vec<Notification>> {
    let notification = |Notice { number, texts, actions }| {
        let (title, body) = match texts.split_first() {
            Some((title, rest)) => (title.clone(), rest.join("\n")),
            None => (String::new(), String::new()),
        };
        Notification { reference: session.part::<Refs>().give(number), title, body, actions }
    };
    let notices = ui::ask::<Vec<Notice>>(session, Ask::Notices, Deadline::after(ui::ONE_LOOK)).await?;
    Ok(notices.into_iter().map(notification).collect())
}

/// Lists the notifications that are on the screen.
#[parameters(call)]
pub struct ListNotifications {}

impl Operation for ListNotifications {
    const METADATA: Metadata =
        Metadata::new("notifications.list", Changes::Nothing, Screen::Needed, Permission::AllTools);
    type Output = Vec<Notification>;

    async fn run(self, session: &Session, (): ()) -> Result<Self::Output> {
        list(session).await
    }
}

/// Closes a notification, or all of them, and gives how many it saw go.
#[parameters(call)]
pub struct DismissNotification {
    /// Its `ref`. By default all.
    pub notification: Option<String>,
}

impl Operation for DismissNotification {
    const METADATA: Metadata =
        Metadata::new("notifications.dismiss", Changes::Desktop, Screen::Needed, Permission::AllTools)
            .positional(&["notification?"]);
    type Output = usize;

    async fn run(self, session: &Session, (): ()) -> Result<Self::Output> {
        let references = match &self.notification {
            Some(reference) => vec![reference.clone()],
            None => list(session).await?.into_iter().map(|notification| notification.reference).collect(),
        };
        let mut count = 0;
        for reference in references {
            let query = ElementQuery::default().selector(format!("@e{}", ref_number(&reference)?)).to_wire()?;
            let command =
                UiCommand::Element { query: Box::new(query), action: ElementAction::Dismiss, input: RealInput::Never };
            let deadline = Deadline::after(ui::SHORTEST_LOOK);
            session.await_control(deadline).await?;
            match ui_action::perform(session, &command, None, deadline, Overrun::AsNeeded).await {
                Ok(done) => count += usize::from(done.delivery == Delivery::Verified),
                // It went by itself.
                Err(error) if error.code() == ErrorCode::StaleRef && self.notification.is_none() => {}
                Err(error) if count > 0 && error.is_safe_to_retry() => {
                    return Err(error.with_delivery(Delivery::Uncertain));
                }
                Err(error) => return Err(error),
            }
        }
        Ok(count)
    }
}

/// Presses one of a notification's buttons with the real mouse, which is all that some daemons notice.
#[parameters(call)]
pub struct ActOnNotification {
    /// Its `ref`.
    pub notification: String,
    /// One of its `actions`.
    pub action: String,
}

impl Operation for ActOnNotification {
    const METADATA: Metadata =
        Metadata::new("notifications.act", Changes::Desktop, Screen::Needed, Permission::AllTools)
            .positional(&["notification", "action"]);
    type Output = UiAction;

    async fn run(self, session: &Session, (): ()) -> Result<Self::Output> {
        let button = format!("@e{} >> role=button", ref_number(&self.notification)?);
        session.element(button).name(self.action).click().input(RealInput::Only).timeout(Seconds::new(0)).await
    }
}
