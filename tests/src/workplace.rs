//! An ordinary office desktop: XFCE on xrdp, with programs that other people wrote.

use std::collections::BTreeMap;
use std::ops::Deref;
use std::time::{Duration, Instant};

use rdp_automation::{ConnectOptions, Session};

use crate::{Desktop, Server, Setup};

/// These programs take long to start on a busy machine.
const PATIENCE: Duration = Duration::from_secs(120);

/// A program that other people wrote. Most take rows of up to three fields, with Tab between them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Program {
    /// LibreOffice Calc.
    Calc,
    /// LibreOffice Writer.
    Writer,
    /// A form in Firefox, which Enter submits.
    Firefox,
    /// A table in a Qt program. Each row has exactly three fields, and Tab leads on to the next.
    Sqlitebrowser,
    /// xfce4-terminal.
    Terminal,
    /// xterm, which has no key that pastes from the clipboard.
    Xterm,
    /// Only for [`Workplace::with_controls`].
    Chromium,
    /// A Swing program, only for [`Workplace::with_controls`].
    Jedit,
    /// The same in a runtime where reading it could crash it.
    JeditWithAllModules,
    /// An accounting program, only for [`Workplace::for_jobs`].
    Gnucash,
}

impl Program {
    fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }

    /// What to type for a row.
    pub fn keys_for(self, row: &[String]) -> String {
        match self {
            Self::Sqlitebrowser => row.join("\t") + &"\t".repeat(4 - row.len()),
            _ => row.join("\t") + "\n",
        }
    }
}

/// A desktop that has one program in front.
pub struct Workplace {
    desktop: Desktop,
    program: Program,
}

impl Deref for Workplace {
    type Target = Desktop;

    fn deref(&self) -> &Desktop {
        &self.desktop
    }
}

impl Drop for Workplace {
    /// A failure may come from a program that has crashed, and only its own output says so.
    fn drop(&mut self) {
        if std::thread::panicking()
            && let Ok(output) = self.try_pipe("tail -n 40 programs.log; head -n 60 hs_err_*.log 2>&-; true", &[])
        {
            eprintln!("{:?} printed:\n{}", self.program, String::from_utf8_lossy(&output));
        }
    }
}

impl Workplace {
    /// Logs on, and opens the program with the focus in its first field.
    pub async fn open(program: Program) -> (Self, Session) {
        Self::open_with(program, |options| options).await
    }

    /// The same with other options.
    pub async fn open_with(program: Program, adjust: impl FnOnce(ConnectOptions) -> ConnectOptions) -> (Self, Session) {
        let (workplace, session) = Self::log_on(program, adjust).await;
        workplace.launch("open");
        session.wait_until_stable().quiet(Duration::from_secs(1)).timeout(PATIENCE).await.unwrap();
        if program == Program::Sqlitebrowser {
            session.locate("Browse Data").click().timeout(PATIENCE).await.unwrap();
            session.locate("of 400").find().timeout(PATIENCE).await.unwrap();
            let heading = session.locate("second").exact().find().timeout(PATIENCE).await.unwrap();
            session.mouse().click(heading.center_x - 55, heading.center_y + 52).await.unwrap();
        }
        (workplace, session)
    }

    /// Logs on, starts the agent, and opens the program on a document with controls of each kind.
    pub async fn with_controls(program: Program) -> (Self, Session) {
        let (workplace, session) = Self::log_on(program, |options| options.default_timeout(PATIENCE / 2)).await;
        workplace.start_agent(&session).await;
        // The first look turns accessibility on, which some programs notice only when they start.
        session.ui().snapshot().await.unwrap();
        workplace.launch("open-controls");
        (workplace, session)
    }

    /// Logs on, with or without the agent, and opens the program on the invoices of `invoices.py`.
    pub async fn for_jobs(program: Program, has_agent: bool) -> (Self, Session) {
        let (workplace, session) = Self::log_on(program, |options| options.default_timeout(PATIENCE / 6)).await;
        if has_agent {
            workplace.start_agent(&session).await;
            session.ui().snapshot().await.unwrap();
        }
        workplace.launch("open-jobs");
        session.wait_until_stable().quiet(Duration::from_secs(1)).timeout(PATIENCE).await.unwrap();
        (workplace, session)
    }

    /// Leaves Firefox open on a ledger, with nobody connected.
    pub async fn with_ledger() -> Self {
        let (workplace, session) = Self::log_on(Program::Firefox, |options| options).await;
        workplace.launch("open-ledger");
        session.wait_until_stable().quiet(Duration::from_secs(1)).timeout(PATIENCE).await.unwrap();
        session.close().await;
        workplace
    }

    /// Logs on, and opens Calc in a locale such as `ru_RU`, with one sheet, named `First`.
    pub async fn translated_calc(locale: &str) -> (Self, Session) {
        let (workplace, session) = Self::log_on(Program::Calc, |options| options.default_timeout(PATIENCE / 2)).await;
        workplace.run(&format!("python3 /opt/lab/workplace/programs.py translated-calc {locale}"));
        workplace.await_title("rows");
        session.wait_until_stable().quiet(Duration::from_secs(1)).timeout(PATIENCE).await.unwrap();
        (workplace, session)
    }

    /// Logs on, and opens nothing.
    pub async fn log_on(program: Program, adjust: impl FnOnce(ConnectOptions) -> ConnectOptions) -> (Self, Session) {
        let setup = Setup { size: (1280, 800), program: "xfce", ..Setup::default() };
        let workplace = Self { desktop: Desktop::start_with(Server::Xrdp, setup), program };
        let session = workplace.connect_with(adjust(workplace.options().timeout(PATIENCE))).await;
        workplace.await_success("xdotool search --onlyvisible --class xfdesktop");
        (workplace, session)
    }

    fn launch(&self, verb: &str) {
        self.run(&format!("python3 /opt/lab/workplace/programs.py {verb} {}", self.program.name()));
        self.await_title("rows");
    }

    /// Waits until the title of the window in front matches a regular expression.
    pub fn await_title(&self, pattern: &str) {
        self.await_success(&format!("xdotool getactivewindow getwindowname | grep '{pattern}'"));
    }

    /// Starts the Linux agent as a logon script would.
    pub async fn start_agent(&self, session: &Session) {
        self.pipe("cat > rdp-agent && chmod +x rdp-agent", &crate::remote::agent_file("rdp-agent"));
        self.run("setsid ./rdp-agent >agent.out 2>&1 </dev/null &");
        session.agent().start().launch(false).await.unwrap();
    }

    /// Panics unless what the program saves comes to have these facts. `facts.py` has their names.
    pub fn expect_facts(&self, wanted: &[(&str, &str)]) {
        let reading = format!("python3 /opt/lab/workplace/facts.py {}", self.program.name());
        let started = Instant::now();
        loop {
            // A file that is being written cannot be read.
            let printed = self.try_pipe(&reading, &[]).unwrap_or(b"{}".to_vec());
            let saved = serde_json::from_slice::<BTreeMap<String, String>>(&printed).unwrap();
            let found = wanted.iter().map(|(name, _)| (*name, saved.get(*name).map_or("nothing", String::as_str)));
            let found = found.collect::<Vec<_>>();
            if found == wanted || started.elapsed() > PATIENCE / 4 {
                return assert_eq!(found, wanted);
            }
            std::thread::sleep(Duration::from_millis(300));
        }
    }

    fn await_success(&self, command: &str) {
        let started = Instant::now();
        while let Err(failure) = self.try_pipe(command, &[]) {
            assert!(started.elapsed() < PATIENCE, "{failure}\n{}", self.run("tail session.log programs.log; true"));
            std::thread::sleep(Duration::from_millis(200));
        }
    }

    /// Has the program save, and gives its rows once they are as `is_complete` wants them, or it has had time enough.
    pub async fn saved(&self, session: &Session, is_complete: impl Fn(&[Vec<String>]) -> bool) -> Vec<Vec<String>> {
        if matches!(self.program, Program::Calc | Program::Writer | Program::Sqlitebrowser) {
            session.keyboard().press("ctrl+s").await.unwrap();
        }
        let reading = format!("python3 /opt/lab/workplace/programs.py saved {}", self.program.name());
        let started = Instant::now();
        loop {
            // A file that is being written cannot be read.
            let printed = self.try_pipe(&reading, &[]).unwrap_or(b"[]".to_vec());
            let rows = serde_json::from_slice::<Vec<Vec<String>>>(&printed).unwrap();
            if is_complete(&rows) || started.elapsed() > PATIENCE / 4 {
                return rows;
            }
            std::thread::sleep(Duration::from_millis(200));
        }
    }

    /// Panics unless the program saves exactly these rows.
    pub async fn expect_saved(&self, session: &Session, rows: &[Vec<String>]) {
        assert_eq!(self.saved(session, |saved| saved == rows).await, rows);
    }
}

impl Desktop {
    /// Starts XFCE's clipboard manager, which fetches every copy.
    pub fn start_clipboard_manager(&self) {
        self.run("setsid xfce4-clipman >clipman.log 2>&1 </dev/null &");
        let has_started = "dbus-send --print-reply --dest=org.xfce.clipman / org.freedesktop.DBus.Peer.Ping";
        self.eventually("the clipboard manager", || self.try_pipe(has_started, &[]).is_ok());
    }

    /// Freezes one of the user's processes after another for up to 0.8 seconds, until the desktop ends. A host that is
    /// short of memory does that, and it upsets the order of events more than busy cores do.
    pub fn keep_stalling(&self) {
        self.run("setsid python3 /opt/lab/workplace/stall.py >/dev/null 2>&1 </dev/null &");
    }

    /// Keeps every core busy twice over, until the desktop ends.
    pub fn keep_cores_busy(&self) {
        self.run("for _ in $(seq $((2 * $(nproc)))); do sh -c 'while :; do :; done' >/dev/null 2>&1 </dev/null & done");
    }
}
