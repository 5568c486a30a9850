//! A desktop with an agent, on which the office form is operated. It asks nothing of the desktop but through that agent,
//! so it can be the lab's or a real Windows host.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use rdp_automation::agent::Platform;
use rdp_automation::ui::Launched;
use rdp_automation::{ConnectOptions, Session};

const PATIENCE: Duration = Duration::from_secs(20);
/// What `fill_secret("pin")` fills in.
pub const PIN: &str = "271-Ü-828";

/// Its methods panic on failure.
pub struct Stage {
    /// The session, with its agent up.
    pub session: Session,
    /// The system that the agent sees.
    pub platform: Platform,
    /// The remote folder that the programs run in.
    folder: String,
    scratch: tempfile::TempDir,
    #[cfg(unix)]
    remote: Option<crate::Remote>,
}

fn with_pin(options: ConnectOptions) -> ConnectOptions {
    options.secrets(std::collections::BTreeMap::from([("pin".to_owned(), PIN.into())]))
}

impl Stage {
    /// An empty desktop in the lab.
    #[cfg(unix)]
    pub async fn in_lab(platform: Platform) -> Self {
        Self::on(crate::Remote::with(platform, crate::Setup { program: "true", ..Default::default() }), "").await
    }

    /// The same, with a shell command that runs before the agent starts.
    #[cfg(unix)]
    pub async fn on(remote: crate::Remote, preparation: &str) -> Self {
        let session = remote.connect_with(with_pin(remote.options())).await;
        remote.eventually("the window manager", || {
            remote.try_pipe("xprop -root _NET_CLIENT_LIST | grep window", &[]).is_ok()
        });
        remote.run(&format!("sed -i /NO_AT_BRIDGE/d session.env; {preparation}"));
        remote.preinstall("");
        session.agent().start().launch(false).await.unwrap_or_else(|error| panic!("{error}"));
        let platform = remote.platform;
        let scratch = tempfile::tempdir().unwrap();
        Self { session, platform, folder: ".".to_owned(), scratch, remote: Some(remote) }
    }

    /// The Windows host that `RDP_HOST` and its companions name. Tests there take turns, since it has one desktop.
    pub async fn on_host() -> Self {
        let session = Session::connect(with_pin(ConnectOptions::from_env().unwrap()))
            .await
            .unwrap_or_else(|error| panic!("{error}"));
        session.agent().start().await.unwrap_or_else(|error| panic!("{error}"));
        for program in session.programs().list().await.unwrap() {
            if ["office.exe", "provider.exe"].contains(&program.name.as_str()) {
                session.programs().close_pid(program.pid).force(true).await.unwrap();
            }
        }
        let folder = r"AppData\Local\Temp\rdp-automation-tests".to_owned();
        session.run(format!("Remove-Item -Recurse -Force {folder} -ErrorAction Ignore; mkdir {folder}")).await.unwrap();
        Self {
            session,
            platform: Platform::Windows,
            folder,
            scratch: tempfile::tempdir().unwrap(),
            #[cfg(unix)]
            remote: None,
        }
    }

    /// The view from the lab's side.
    #[cfg(unix)]
    pub fn lab(&self) -> &crate::Remote {
        self.remote.as_ref().expect("this is not the lab")
    }

    /// Whether this is not a real host.
    pub fn is_in_lab(&self) -> bool {
        self.folder == "."
    }

    /// Whether the Windows agent runs under Wine, which has no UI Automation patterns.
    pub fn is_wine(&self) -> bool {
        self.platform == Platform::Windows && self.is_in_lab()
    }

    /// One of two values, by the system.
    pub fn pick<T>(&self, linux: T, windows: T) -> T {
        if self.platform == Platform::Windows { windows } else { linux }
    }

    /// A path in the programs' folder.
    pub fn path(&self, name: &str) -> String {
        format!("{}{}{name}", self.folder, self.pick('/', '\\'))
    }

    /// Starts one of the lab's programs, and waits for its window.
    pub async fn launch(&self, name: &str, args: &[&str]) -> Launched {
        let program = match self.platform {
            Platform::Windows => {
                let file = format!("{name}.exe");
                let built = PathBuf::from(std::env::var_os("RDP_AGENT_DIR").unwrap());
                let there = self.session.files().stat(self.path(&file)).await.unwrap();
                if !there.exists {
                    self.session.files().push(built.join(&file), &there.path).await.unwrap();
                }
                there.path
            }
            _ => format!("/opt/lab/{name}.py"),
        };
        let launch = self.session.programs().launch(program).directory(&self.folder);
        launch
            .args(args.iter().map(|word| (*word).to_owned()).collect::<Vec<_>>())
            .await
            .unwrap_or_else(|error| panic!("{error}"))
    }

    /// A remote file's text, or nothing if it is not there yet.
    pub async fn read(&self, name: &str) -> String {
        let local = self.scratch.path().join(name);
        match self.session.files().pull(self.path(name), &local).await {
            Ok(_) => std::fs::read_to_string(local).unwrap(),
            Err(_) => String::new(),
        }
    }

    /// What the programs have reported of one kind, oldest first.
    pub async fn events(&self, kind: &str) -> Vec<String> {
        let log = self.read("office.log").await;
        log.lines()
            .filter_map(|line| line.split_once(' '))
            .filter(|(what, _)| *what == kind)
            .map(|(_, detail)| detail.to_owned())
            .collect()
    }

    async fn until(&self, kind: &str, is_so: impl Fn(&[String]) -> bool, what: &str) {
        let started = Instant::now();
        while let events = self.events(kind).await
            && !is_so(&events)
        {
            assert!(started.elapsed() < PATIENCE, "expected {kind} {what}, but there are {events:?}");
            tokio::time::sleep(Duration::from_millis(20)).await;
        }
    }

    /// Waits until the newest report of a kind says this.
    pub async fn expect(&self, kind: &str, detail: &str) {
        self.until(kind, |events| events.last().is_some_and(|last| last == detail), detail).await;
    }

    /// Gives the form an order, and waits until it has obeyed. Whatever it was sent before has been handled by then.
    pub async fn order(&self, order: &str) {
        let local = self.scratch.path().join("order");
        let before = self.events("obeyed").await.len();
        std::fs::write(&local, order).unwrap();
        self.session.files().push(local, self.path("office.order")).await.unwrap();
        self.until("obeyed", |events| events.len() > before, order).await;
    }

    /// Every click that the form has had.
    pub async fn clicks(&self) -> Vec<String> {
        self.order("nothing").await;
        self.events("clicked").await
    }
}
