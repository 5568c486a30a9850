//! The daemon. It lives from `connect` until its session has ended for good.

use std::io::Write as _;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine as _};
use bytes::Bytes;
use rdp_automation::agent::ListTransfers;
use rdp_automation::catalogue::{self, Reply};
use rdp_automation::{ConnectOptions, ErrorCode, Operation as _, Redactor, Seconds, Session, models};
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt as _, AsyncRead, AsyncReadExt as _, AsyncWrite, AsyncWriteExt as _, BufReader};
use tokio::sync::{Mutex, Notify, RwLock, watch};
use tokio::time::{Instant, Interval, interval_at, timeout};

use super::home::{Endpoint, Home};
use super::log::Log;
use super::{ABOUT, Answer, Greeting, Order, Progress, REDACT, VERSION, line, system};
use crate::failure::{Failure, Result};
use crate::grammar::Request;

const MAX_LINE_BYTES: u64 = 512 << 20;
/// A caller that hears nothing for ten seconds gives up.
const HEARTBEAT: Duration = Duration::from_secs(2);
const PROGRESS_PAUSE: Duration = Duration::from_millis(100);
/// How long the caller that started this may take to ask for a connection.
const CONNECT_WAIT: Duration = Duration::from_secs(30);
const LAST_ANSWERS_WAIT: Duration = Duration::from_secs(3);
const A_DAY: Seconds = Seconds::new(86_400);

struct Daemon {
    home: Home,
    log: Log,
    session: OnceLock<Session>,
    trace: OnceLock<Value>,
    /// Held while connecting.
    connecting: Mutex<()>,
    has_connected: watch::Sender<bool>,
    /// Each request holds it for reading until its answer is out.
    answering: RwLock<()>,
    must_exit: Notify,
}

/// Prints `ready` once it listens, or `taken` if another daemon has the name.
pub async fn serve(home: Home) -> Result<()> {
    system::leave_terminal();
    let Some(_lock) = home.lock()? else { return announce("taken") };
    home.set_endpoint(None)?;
    let mut listener = system::Listener::new()
        .map_err(|cause| Failure::new("internal_error", format!("could not listen: {cause}")))?;
    home.set_endpoint(Some(&Endpoint { pid: std::process::id(), address: listener.address() }))?;
    let daemon = Arc::new(Daemon {
        log: Log::start(home.log()),
        home,
        session: OnceLock::new(),
        trace: OnceLock::new(),
        connecting: Mutex::default(),
        has_connected: watch::Sender::new(false),
        answering: RwLock::default(),
        must_exit: Notify::new(),
    });
    daemon.log.write(&format!("rdpctl {VERSION} has started as process {}", std::process::id()));
    announce("ready")?;

    let accepting = async {
        loop {
            match listener.accept().await {
                Ok(stream) => drop(tokio::spawn(daemon.clone().serve_client(stream))),
                // Descriptors may have run out for a moment.
                Err(_) => tokio::time::sleep(PROGRESS_PAUSE).await,
            }
        }
    };
    let logging = async {
        loop {
            daemon.log.copy(A_DAY).await;
        }
    };
    let why = tokio::select! {
        why = daemon.wait_for_session_end() => why,
        () = daemon.must_exit.notified() => "its session was closed, or never came about",
        () = system::told_to_end() => "it was told to",
        () = accepting => unreachable!(),
        () = logging => unreachable!(),
    };
    if let Some(session) = daemon.session.get() {
        session.close().await;
    }
    drop(listener);
    let _ = timeout(LAST_ANSWERS_WAIT, daemon.answering.write()).await;
    daemon.log.copy(Seconds::new(0)).await;
    daemon.log.write(&format!("the daemon ends: {why}"));
    daemon.home.set_endpoint(None)
}

fn announce(word: &str) -> Result<()> {
    writeln!(std::io::stdout(), "{word}").map_err(|_| Failure::new("cancelled", "the caller has gone"))
}

/// The timer is made on first use, so a request that is answered at once needs none.
async fn next_progress_tick(ticks: &mut Option<Interval>) {
    let ticks = ticks.get_or_insert_with(|| interval_at(Instant::now() + PROGRESS_PAUSE, PROGRESS_PAUSE));
    ticks.tick().await;
}

impl Daemon {
    async fn wait_for_session_end(&self) -> &'static str {
        let _ = timeout(CONNECT_WAIT, self.has_connected.subscribe().wait_for(|has| *has)).await;
        // A connection attempt that is still running gets to finish.
        drop(self.connecting.lock().await);
        let Some(session) = self.session.get() else { return "nobody asked it to connect" };
        // Run directly, these waits stay out of the trace.
        let next_event = || rdp_automation::lifecycle::WaitForEvent::default().timeout(A_DAY).run(session, ());
        while next_event().await.err().is_none_or(|error| error.code() == ErrorCode::Timeout) {}
        let about = self.about();
        if about["disconnect"]["reason"] != "closed"
            && let Err(failure) = self.home.keep_ending(&about)
        {
            self.log.write(&failure.to_string());
        }
        "its session has ended"
    }

    fn about(&self) -> Value {
        let mut about = self.session.get().map_or(json!({}), |session| json!(session.info()));
        about["daemon_pid"] = std::process::id().into();
        about["daemon_version"] = VERSION.into();
        about["trace"] = self.trace.get().cloned().unwrap_or_default();
        about
    }

    async fn serve_client(self: Arc<Self>, stream: impl AsyncRead + AsyncWrite) -> std::io::Result<()> {
        let (reader, mut writer) = tokio::io::split(stream);
        let mut reader = BufReader::new(reader);
        writer.write_all(&line(&Greeting { version: VERSION.to_owned(), pid: std::process::id() })).await?;
        loop {
            let mut text = Vec::new();
            (&mut reader).take(MAX_LINE_BYTES).read_until(b'\n', &mut text).await?;
            let order = serde_json::from_slice::<Order>(&text)?;
            let _answering = self.answering.read().await;
            let mut work = Box::pin(self.carry_out(&order));
            let mut ticks = None;
            let mut last_progress = None;
            let mut last_sent = Instant::now();
            let answer = loop {
                tokio::select! {
                    biased;
                    outcome = &mut work => break outcome.map_or_else(Answer::Failed, Answer::Done),
                    // A caller that has gone, as by Ctrl-C, cancels its call.
                    _ = reader.fill_buf() => return Ok(()),
                    () = next_progress_tick(&mut ticks) => {
                        let progress = progress(self.session.get(), &order.request).await;
                        if progress != last_progress || last_sent.elapsed() >= HEARTBEAT {
                            last_progress = progress.clone();
                            last_sent = Instant::now();
                            // A caller that is suspended must not hold up a gesture.
                            timeout(HEARTBEAT, writer.write_all(&line(&Answer::Working(progress)))).await??;
                        }
                    }
                }
            };
            writer.write_all(&line(&answer)).await?;
        }
    }

    async fn carry_out(&self, Order { request, actor }: &Order) -> Result<Value> {
        match (request.operation.as_str(), self.session.get()) {
            (ABOUT, _) => Ok(self.about()),
            (REDACT, _) => {
                let text = request.parameters.get("text").and_then(Value::as_str).unwrap_or_default();
                Ok(self.log.redactor.lock().text(text).into())
            }
            ("connect", _) => self.connect(request).await,
            ("close", None) => {
                self.must_exit.notify_one();
                Ok(json!({}))
            }
            (_, None) => Err(Failure::new("not_connected", "the session is still connecting")),
            (_, Some(session)) => {
                let session = match actor.as_deref() {
                    Some(actor) => session.as_actor(actor)?,
                    None => session.clone(),
                };
                execute(Some(session), request).await
            }
        }
    }

    async fn connect(&self, request: &Request) -> Result<Value> {
        /// Ends the daemon if connecting fails, and also if the caller is interrupted and this call is dropped.
        struct ExitUnlessConnected<'a>(&'a Daemon);
        impl Drop for ExitUnlessConnected<'_> {
            fn drop(&mut self) {
                match self.0.session.get() {
                    Some(_) => _ = self.0.has_connected.send_replace(true),
                    None => self.0.must_exit.notify_one(),
                }
            }
        }

        let turn = self.connecting.try_lock().ok().filter(|_| self.session.get().is_none());
        let _turn = turn.ok_or_else(|| super::client::already_connected(&self.home))?;
        let _exit = ExitUnlessConnected(self);
        if let Ok(options) = serde_json::from_value::<ConnectOptions>(request.parameters.clone().into()) {
            *self.log.redactor.lock() = Redactor::new(&options);
        }
        let reply = call(None, request)
            .await
            .inspect_err(|failure| self.log.write(&format!("connecting failed: {failure}")))?;
        self.home.forget_ending();
        let _ = self.trace.set(request.parameters.get("trace").cloned().unwrap_or_default());
        if let Some(session) = reply.session {
            _ = self.session.set(session);
        }
        Ok(reply.json)
    }
}

async fn call(session: Option<Session>, request: &Request) -> Result<Reply> {
    let attachments =
        request.attachments.iter().map(|text| BASE64_STANDARD.decode(text).map(Bytes::from)).collect::<Result<_, _>>();
    let attachments = attachments.map_err(|_| Failure::invalid("an attachment is not base64"))?;
    let parameters = Value::from(request.parameters.clone()).to_string();
    Ok(catalogue::find(&request.operation)?.prepare(session, &parameters, attachments)?.await?)
}

/// Runs a request in this process. Bytes in its result are base64.
pub async fn execute(session: Option<Session>, request: &Request) -> Result<Value> {
    fn inline(json: &mut Value, attachments: &[Bytes]) {
        match json {
            Value::Object(fields) => {
                match fields.get("attachment").and_then(|index| attachments.get(index.as_u64()? as usize)) {
                    Some(bytes) => *json = BASE64_STANDARD.encode(bytes).into(),
                    None => fields.values_mut().for_each(|field| inline(field, attachments)),
                }
            }
            Value::Array(items) => items.iter_mut().for_each(|item| inline(item, attachments)),
            _ => {}
        }
    }
    let Reply { mut json, attachments, .. } = call(session, request).await?;
    inline(&mut json, &attachments);
    Ok(json)
}

/// How far the request's transfer is, or a download of the OCR models.
pub async fn progress(session: Option<&Session>, request: &Request) -> Option<Progress> {
    let Some(local) = request.parameters.get("local_path") else {
        let models = models::status();
        let name = models.downloading?;
        return Some(Progress { name, bytes: models.received_bytes, total: models.total_bytes });
    };
    let transfers = ListTransfers::default().run(session?, ()).await.ok()?;
    let transfer = transfers
        .into_iter()
        .find(|transfer| *local == transfer.local_path && request.parameters["remote_path"] == transfer.remote_path)?;
    Some(Progress { name: transfer.remote_path, bytes: transfer.bytes, total: transfer.size })
}
