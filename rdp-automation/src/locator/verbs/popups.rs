//! Telling a session which pop-ups to dismiss.

use crate::Error;
use crate::locator::popups::{Popup, PopupHandlers};
use crate::locator::{AnyQuery, Context, Finder};
use crate::operation::prelude::*;

const MAX_NAME_BYTES: usize = 256;

impl Session {
    /// From now on, a call that waits or is about to act first dismisses this pop-up if it is there.
    ///
    /// ```no_run
    /// # #[cfg(feature = "ocr")]
    /// # async fn run(session: rdp_automation::Session) -> rdp_automation::Result<()> {
    /// let tip = session.on_popup(session.locate("Tip of the Day"), session.locate("Dismiss")).times(3).await?;
    /// session.locate("New invoice").click().await?;
    /// session.remove_popup(tip.name).await?;
    /// # Ok(())
    /// # }
    /// ```
    pub fn on_popup(&self, when: impl Into<AnyQuery>, click: impl Into<AnyQuery>) -> Call<OnPopup> {
        self.call(OnPopup::default().when(when.into()).click(click.into()))
    }

    /// Stops dismissing the pop-up of this name.
    pub fn remove_popup(&self, name: impl Into<String>) -> Call<RemovePopup> {
        self.call(RemovePopup::default().name(name.into()))
    }

    /// Lists the pop-ups that are dismissed.
    pub fn popups(&self) -> Call<ListPopups> {
        self.call(ListPopups::default())
    }
}

/// Has a pop-up dismissed from now on, whenever a call waits or is about to act. It is only looked for when the screen
/// has changed.
#[parameters(call)]
pub struct OnPopup {
    /// What shows that the pop-up is there.
    pub when: Option<AnyQuery>,
    /// What to click then.
    pub click: Option<AnyQuery>,
    /// Names it in the trace, and replaces a pop-up of the same name. By default it is what `when` looks for.
    pub name: Option<String>,
    /// How often it is dismissed at most. After that it is left alone.
    #[default(10)]
    pub times: u32,
}

impl Operation for OnPopup {
    const METADATA: Metadata = Metadata::new("on_popup", Changes::Session, Screen::NotNeeded, Permission::AllTools)
        .positional(&["when", "click"]);
    type Output = Popup;

    async fn run(self, session: &Session, (): ()) -> Result<Popup> {
        let (Some(when), Some(click)) = (self.when, self.click) else {
            return Err(Error::invalid("a pop-up needs both when and click"));
        };
        if self.times == 0 {
            return Err(Error::invalid("times is at least 1"));
        }
        // A mistake in either is reported now, and not by some later call.
        let context = Context::begin(session, None);
        let description = Finder::open(&context, when.clone()).await?.describe().replace('"', "");
        Finder::open(&context, click.clone()).await?;

        let default_name = &description[..description.floor_char_boundary(MAX_NAME_BYTES)];
        let name = self.name.unwrap_or_else(|| default_name.to_owned());
        Error::check_limit("the length of a pop-up's name in bytes", name.len(), MAX_NAME_BYTES)?;
        let popup = Popup { name, times: self.times, dismissed: 0 };
        session.part::<PopupHandlers>().0.add(popup.clone(), when, click)?;
        Ok(popup)
    }
}

/// Stops dismissing a pop-up, and tells how often it was dismissed.
#[parameters(call)]
pub struct RemovePopup {
    /// Its `name`.
    pub name: String,
}

impl Operation for RemovePopup {
    const METADATA: Metadata =
        Metadata::new("remove_popup", Changes::Session, Screen::NotNeeded, Permission::AllTools).positional(&["name"]);
    type Output = Popup;

    async fn run(self, session: &Session, (): ()) -> Result<Popup> {
        session.part::<PopupHandlers>().0.remove(&self.name)
    }
}

/// Lists the pop-ups that are dismissed, with how often each has been.
#[parameters(call)]
pub struct ListPopups {}

impl Operation for ListPopups {
    const METADATA: Metadata = Metadata::new("popups", Changes::Nothing, Screen::NotNeeded, Permission::AllTools);
    type Output = Vec<Popup>;

    async fn run(self, session: &Session, (): ()) -> Result<Vec<Popup>> {
        Ok(session.part::<PopupHandlers>().0.list())
    }
}
