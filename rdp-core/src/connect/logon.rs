//! Waiting for the logon, and for the desktop that follows it.

use std::time::Duration;

use tokio::time::Instant;

use super::readiness::{Picture, Readiness};
use super::scene::Scene;
use crate::screen::Settling;
use crate::{Connection, Deadline, Delivery, DisconnectReason, Error, ErrorCode, Frame, PointerShape, Result};

const SEE_THE_SCREEN: &str = "To answer it, connect with accept_login_screen, and then call wait_for_logon";

impl Connection {
    /// Waits until the logon is confirmed and the desktop is painted, after a login screen was accepted.
    pub async fn wait_for_logon(&self, deadline: Deadline) -> Result<()> {
        self.check_connected()?;
        self.await_desktop(false, deadline).await
    }

    /// A failure carries the last screen from before the desktop, which often says what is wrong.
    pub(super) async fn await_desktop(&self, accepts_login_screen: bool, deadline: Deadline) -> Result<()> {
        let mut wait = DesktopWait {
            connection: self,
            accepts_login_screen,
            readiness: Readiness::new(accepts_login_screen),
            newest: None,
            logon_screen: None,
        };
        wait.run(deadline).await.map_err(|error| error.with_screen(wait.logon_screen.take()))?;
        self.let_compositor_catch_up(deadline).await;
        Ok(())
    }

    /// GNOME makes a monitor for the connection and then moves its windows. On a busy machine its first picture stands
    /// for a second after they have moved, so that a click on it would miss. It sends its pointer once it has caught up.
    async fn let_compositor_catch_up(&self, deadline: Deadline) {
        /// A desktop may also hide its pointer.
        const LIMIT: Duration = Duration::from_secs(3);
        if !self.server.is_compositor {
            return;
        }
        let pointer = self.shared.until(|state| matches!(state.pointer_shape, PointerShape::Image(_)).then_some(()));
        let _ = tokio::time::timeout_at(deadline.halfway().within(LIMIT).at(), pointer).await;
        self.let_settle(deadline).await;
    }
}

struct DesktopWait<'a> {
    connection: &'a Connection,
    accepts_login_screen: bool,
    readiness: Readiness,
    /// The newest picture's scene, and how long the screen has been still.
    newest: Option<(Scene, Settling)>,
    logon_screen: Option<Frame>,
}

impl DesktopWait<'_> {
    async fn run(&mut self, deadline: Deadline) -> Result<()> {
        let mut changes = self.connection.shared.subscribe();
        loop {
            let now = Instant::now();
            let picture = self.current_picture(now);
            self.check_for_failure()?;
            let ready_at = self.readiness.ready_at(picture, now);
            if ready_at.is_some_and(|ready_at| now >= ready_at) {
                return Ok(());
            }
            if deadline.has_passed() {
                let is_good_enough = ready_at.is_some() || (self.accepts_login_screen && picture.is_some());
                return if is_good_enough { Ok(()) } else { Err(self.overdue(picture, deadline)) };
            }
            let wake_at = ready_at.map_or(deadline.at(), |ready_at| ready_at.min(deadline.at()));
            let _ = tokio::time::timeout_at(wake_at, changes.changed()).await;
        }
    }

    /// `None` while no picture is complete.
    fn current_picture(&mut self, now: Instant) -> Option<Picture> {
        let last_seq = self.newest.as_ref().map(|(_, settling)| settling.last_seq());
        let state = self.connection.shared.state();
        let is_logged_on = state.logon.is_confirmed;
        if !state.is_painted {
            return None;
        }
        let shows_a_window = state.remote_app.as_ref().filter(|_| is_logged_on).map(|app| app.windows.shows_a_window());
        let frame = state.framebuffer.frame_since(last_seq.unwrap_or(0), state.framebuffer.bounds());
        drop(state);

        if last_seq != Some(frame.seq()) {
            let scene = if self.connection.server.is_windows() {
                Scene::of_windows(&frame, self.connection.options().scale.unwrap_or(100))
            } else {
                Scene::of_other(&frame)
            };
            if scene == Scene::LogonScreen || (!is_logged_on && !matches!(scene, Scene::Black | Scene::Plain)) {
                self.logon_screen = Some(frame.clone());
            }
            let mut settling = match self.newest.take() {
                Some((_, settling)) => settling,
                None => Settling::new(frame.clone(), Duration::ZERO, now),
            };
            settling.observe(frame, now);
            self.newest = Some((scene, settling));
        }
        let (scene, settling) = self.newest.as_ref()?;
        // A RemoteApp is ready once a window of it is painted.
        let scene = match (shows_a_window, *scene) {
            (Some(false), _) | (Some(true), Scene::Plain | Scene::Black) => Scene::Black,
            (Some(true), _) => Scene::Desktop,
            (None, scene) => scene,
        };
        Some(Picture { scene, is_logged_on, changed_at: settling.stable_at() })
    }

    fn check_for_failure(&self) -> Result<()> {
        use DisconnectReason::{Disconnected, ServerClosed, TimeLimit};
        let state = self.connection.shared.state();
        let can_try_again_on_screen = self.accepts_login_screen && state.ending.is_none();
        if !can_try_again_on_screen && let Some(failure) = &state.logon.failure {
            return Err(failure.clone());
        }
        if let Some(failure) = state.remote_app.as_ref().and_then(|app| app.failure.clone()) {
            return Err(failure);
        }
        let Some(ending) = &state.ending else { return Ok(()) };
        let error = ending.connect_error().with_delivery(Delivery::Uncertain);
        // Windows ends a connection whose logon screen is dismissed, or left alone for too long.
        let is_at_logon_screen =
            self.connection.server.is_windows() && !state.logon.is_confirmed && self.logon_screen.is_some();
        Err(match ending.reason {
            Disconnected | ServerClosed | TimeLimit if is_at_logon_screen => error
                .with_code(ErrorCode::LogonUnconfirmed)
                .with_more(", before Windows had confirmed a logon")
                .with_hint(format!("A screen was waiting for a person. {SEE_THE_SCREEN}")),
            _ => error,
        })
    }

    fn overdue(&self, picture: Option<Picture>, deadline: Deadline) -> Error {
        let state = self.connection.shared.state();
        let established = &self.connection.established;
        let unconfirmed = |why: &str| {
            let message = format!("{} gave no sign of a logon within {}{why}", established.address, deadline.allowed());
            Error::new(ErrorCode::LogonUnconfirmed, message)
        };
        let may_be_refused = !state.logon.is_confirmed && established.authentication.is_none();
        let error = if let Some(question) = state.logon.dialog {
            unconfirmed(&format!(": {question}")).with_hint(SEE_THE_SCREEN)
        } else if may_be_refused && (picture.is_some() || !self.accepts_login_screen) {
            unconfirmed(", and without NLA it does not say why").with_hint(
                "The password may be wrong, and repeated attempts lock accounts. To see the screen, set \
                 accept_login_screen",
            )
        } else if let Some(program) = self.connection.options().remote_app.as_ref().filter(|_| state.logon.is_confirmed)
        {
            deadline.missed(&format!("a window of {program:?}")).with_hint(
                "Check that the server has this program, since xrdp does not say so, or raise the timeout for a slow start",
            )
        } else if picture.is_none() {
            deadline
                .missed("the server to paint the whole desktop")
                .with_detail("painted_percent", state.painted_percent)
        } else if self.readiness.is_waiting_for_a_person(Instant::now()) {
            let hint = format!("A banner, a password box, a second factor or a refusal is waiting. {SEE_THE_SCREEN}");
            unconfirmed(", though it accepted the password").with_hint(hint)
        } else {
            deadline.missed("Windows to finish the logon and show the desktop").with_hint(
                "Raise the timeout for a slow profile. If this screen is the desktop, set accept_login_screen",
            )
        };
        error.with_delivery(Delivery::Uncertain)
    }
}
