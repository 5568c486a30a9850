//! Starting the program over the `rail` channel ([MS-RDPERP] 1.3.2.1), and passing requests on afterwards.

use std::sync::Arc;
use std::time::Duration;

use ironrdp_rail::pdu::{
    ClientStatusPdu, ClientSystemParameter, ClientSystemParametersPdu, ExecutePdu, ExecuteResult, ExecuteResultPdu,
    HandshakePdu, HighContrast, RailPdu, SystemParameterRectangle,
};
use tokio::sync::mpsc;

use super::{RemoteApp, WindowList};
use crate::driver::{ChannelPort, Command, Inbox};
use crate::state::Shared;
use crate::{ConnectOptions, Delivery, Error, ErrorCode, Point, Rect, Result, ServerKind};

/// [MS-RDPERP] 2.2.2.3.1, in UTF-16 units.
const MAX_PATH_UNITS: usize = 259;
const MAX_ARGUMENT_UNITS: usize = 7999;
const CLIENT_BUILD: u32 = 7601;
/// After a reconnect, the program counts as gone if no window has come back within this time.
const WINDOWS_RETURN_WITHIN: Duration = Duration::from_secs(5);
/// A server that is not ready to start programs is asked again so often, after this pause.
const MAX_TRIES: u32 = 20;
const RETRY_PAUSE: Duration = Duration::from_millis(500);

/// The program that the options ask for.
#[derive(Clone)]
pub(crate) struct Launch {
    pub program: String,
    arguments: String,
    folder: String,
}

impl Launch {
    pub fn from_options(options: &ConnectOptions) -> Result<Option<Self>> {
        let text = |option: &Option<String>| option.clone().unwrap_or_default();
        let launch = Self {
            program: text(&options.remote_app).trim().to_owned(),
            arguments: text(&options.remote_app_arguments),
            folder: text(&options.working_directory),
        };
        match (launch.program.is_empty(), launch.arguments.is_empty()) {
            (true, true) => return Ok(None),
            (true, false) => return Err(Error::invalid("remote_app_arguments needs remote_app")),
            _ if !text(&options.initial_program).is_empty() => {
                return Err(Error::invalid("give remote_app or initial_program, not both"));
            }
            _ => {}
        }
        for (what, text, limit) in [
            ("remote_app", &launch.program, MAX_PATH_UNITS),
            ("remote_app_arguments", &launch.arguments, MAX_ARGUMENT_UNITS),
        ] {
            Error::check_limit(&format!("the length of {what}"), text.encode_utf16().count(), limit)?;
            if text.contains('\0') {
                return Err(Error::invalid(format!("{what} contains a null character")));
            }
        }
        Ok(Some(launch))
    }

    /// xrdp would start the program without them, and say nothing.
    pub fn check_server(&self, server: ServerKind) -> Result<()> {
        if server == ServerKind::Xrdp && !(self.arguments.is_empty() && self.folder.is_empty()) {
            let message = "xrdp gives a RemoteApp neither its arguments nor its folder";
            let hint = "Name a script on the server that has them, or use initial_program";
            return Err(Error::new(ErrorCode::Unsupported, message).with_hint(hint));
        }
        Ok(())
    }

    fn request(&self) -> RailPdu {
        RailPdu::Execute(ExecutePdu {
            flags: ExecutePdu::EXPAND_WORKING_DIRECTORY,
            executable: self.program.clone(),
            working_directory: self.folder.clone(),
            arguments: self.arguments.clone(),
        })
    }

    fn refusal(&self, result: &ExecuteResultPdu) -> Error {
        let (code, why, hint) = match result.result {
            ExecuteResult::NotInAllowlist => (
                ErrorCode::NotAllowed,
                "it is not published for this account, or not with these arguments",
                "Name a published program by its alias, as in ||Calculator. The farm's .rdp file has it",
            ),
            ExecuteResult::FileNotFound => {
                (ErrorCode::SpawnFailed, "there is no such file", "Check its path on the server")
            }
            ExecuteResult::SessionLocked => {
                (ErrorCode::SpawnFailed, "the session is locked", "Log it off, or unlock it")
            }
            ExecuteResult::HookNotLoaded => {
                (ErrorCode::SpawnFailed, "it is not watching the desktop", "A dialog of the logon may be waiting")
            }
            _ => (ErrorCode::SpawnFailed, "the system refused", "Look the system's error up, or in the server's log"),
        };
        let message =
            format!("the server did not start {:?}: {why} (system error {})", self.program, result.raw_result);
        let error = Error::new(code, message).with_hint(hint).with_detail("system_error", result.raw_result);
        error.with_delivery(Delivery::NotDelivered)
    }
}

/// All that starting it on one connection needs.
pub(crate) struct Start {
    pub launch: Launch,
    pub server: ServerKind,
    /// Whether this connection replaces one that has started the program already.
    pub resumes: bool,
    pub primary_monitor: Rect,
}

impl Start {
    pub fn spawn(self, shared: &Arc<Shared>, (port, inbox): (ChannelPort, Inbox)) {
        let (requests, queued) = mpsc::unbounded_channel();
        let windows = WindowList::new(Point { x: self.primary_monitor.x as i32, y: self.primary_monitor.y as i32 });
        let is_window_manager = self.server == ServerKind::Xrdp;
        shared.state().remote_app = Some(RemoteApp { windows, failure: None, is_window_manager, requests });
        let channel = Channel { shared: shared.clone(), port, inbox, queued };
        let ended = shared.clone();
        shared.spawn(async move {
            tokio::select! {
                _ = ended.ended() => {}
                _ = self.serve(channel) => {}
            }
        });
    }

    async fn serve(&self, mut channel: Channel) -> Option<()> {
        self.greet(&mut channel).await?;
        if self.resumes {
            let returned =
                channel.shared.until(|state| state.remote_app.as_ref()?.windows.shows_a_window().then_some(()));
            if tokio::time::timeout(WINDOWS_RETURN_WITHIN, returned).await.is_err() {
                channel.send(self.launch.request()).await;
            }
        }
        let mut tries = 1;
        loop {
            let RailPdu::ExecuteResult(result) = channel.receive().await? else { continue };
            match result.result {
                ExecuteResult::Ok => {}
                ExecuteResult::HookNotLoaded if tries < MAX_TRIES => {
                    tries += 1;
                    tokio::time::sleep(RETRY_PAUSE).await;
                    channel.send(self.launch.request()).await;
                }
                _ => channel.shared.update(|state| {
                    if let Some(app) = &mut state.remote_app {
                        app.failure = Some(self.launch.refusal(&result));
                    }
                }),
            }
        }
    }

    async fn greet(&self, channel: &mut Channel) -> Option<()> {
        let flags = if self.resumes { ClientStatusPdu::AUTO_RECONNECT } else { 0 };
        let mut greeting = vec![
            RailPdu::Handshake(HandshakePdu { build_number: CLIENT_BUILD }),
            RailPdu::ClientStatus(ClientStatusPdu { flags }),
        ];
        if self.server == ServerKind::Xrdp {
            // xrdp says nothing and lists no window until it has started some program. Only then may the settings come.
            channel.shared.until(|state| state.logon.is_confirmed.then_some(())).await.ok()?;
            let nothing = Launch { program: "true".to_owned(), ..self.launch.clone() };
            greeting.push(if self.resumes { &nothing } else { &self.launch }.request());
            greeting.extend(self.settings());
        } else {
            while !matches!(channel.receive().await?, RailPdu::Handshake(_) | RailPdu::HandshakeEx(_)) {}
            // The other end of the channel runs in the user's session.
            channel.shared.command(Command::LogonConfirmed);
            greeting.extend(self.settings());
            greeting.extend((!self.resumes).then(|| self.launch.request()));
        }
        for pdu in greeting {
            channel.send(pdu).await;
        }
        Some(())
    }

    fn settings(&self) -> impl Iterator<Item = RailPdu> {
        /// HCF_AVAILABLE and the flags for its hot key, without HCF_HIGHCONTRASTON.
        const USUAL_CONTRAST: u32 = 0x7e;
        let Rect { width, height, .. } = self.primary_monitor;
        let work_area = SystemParameterRectangle { left: 0, top: 0, right: width as u16, bottom: height as u16 };
        let settings = [
            ClientSystemParameter::HighContrast(HighContrast { flags: USUAL_CONTRAST, color_scheme: String::new() }),
            ClientSystemParameter::MouseButtonSwap(false),
            ClientSystemParameter::KeyboardPreference(false),
            ClientSystemParameter::FullWindowDrag(false),
            ClientSystemParameter::KeyboardCues(false),
            ClientSystemParameter::WorkArea(work_area),
        ];
        settings.into_iter().map(|parameter| RailPdu::ClientSystemParameters(ClientSystemParametersPdu { parameter }))
    }
}

struct Channel {
    shared: Arc<Shared>,
    port: ChannelPort,
    inbox: Inbox,
    queued: mpsc::UnboundedReceiver<RailPdu>,
}

impl Channel {
    async fn send(&self, pdu: RailPdu) {
        match ironrdp_core::encode_vec(&pdu) {
            Ok(message) => self.port.send(&message).await,
            Err(cause) => tracing::warn!(%cause, "a RemoteApp request could not be encoded"),
        }
    }

    /// The server's next message that can be read. Requests go out meanwhile.
    async fn receive(&mut self) -> Option<RailPdu> {
        loop {
            tokio::select! {
                Some(request) = self.queued.recv() => self.send(request).await,
                message = self.inbox.recv() => {
                    if let Ok(pdu) = ironrdp_core::decode(&message?) {
                        return Some(pdu);
                    }
                }
            }
        }
    }
}
