//! Typing into the Run dialog without running anything, to see whether text arrives.

use rdp_core::Typing;

use super::dialog::{self, Opener};
use super::{keyboard, platform_of, shortcut_for};
use crate::agent::StartAgent;
use crate::{Deadline, Error, Result, Session};

/// Types a text into the Run dialog, copies it from there, and closes the dialog. Gives what was copied, or `None` if
/// the session has no clipboard. The text's first character is ASCII.
#[doc(hidden)]
pub async fn type_into_run_dialog(session: &Session, text: &str, options: &StartAgent) -> Result<Option<String>> {
    let deadline = Deadline::after(options.timeout);
    let connection = session.connection();
    let _watching = connection.watch(deadline).await?;
    let platform = platform_of(session, options)
        .map_err(|error| Error::new(error.code(), "only on Windows and xrdp is there a Run dialog to type into"))?;
    let shortcut = shortcut_for(platform, options);
    let mut gesture = keyboard(session, deadline).await?;
    let mut opener = Opener::new(session, shortcut, options, deadline);
    let dialog = loop {
        match opener.open(&mut gesture).await {
            Err(_) if opener.may_try_again() && connection.check_connected().is_ok() => {}
            Err(error) => {
                opener.give_up(&mut gesture).await;
                return Err(error);
            }
            Ok(dialog) => break dialog,
        }
    };
    let typing = async {
        dialog.try_typing(&mut gesture, text, deadline).await?;
        gesture.type_text(&text[1..], Typing::default()).await?;
        let Ok(before) = session.clipboard().status().await else { return Ok(None) };
        dialog.check_in_front().await?;
        dialog::press(&mut gesture, "shift+home").await?;
        dialog::press(&mut gesture, "ctrl+c").await?;
        session.clipboard().get().since(before.seq).await
    };
    let copied = typing.await;
    dialog.close(&mut gesture).await;
    copied
}
