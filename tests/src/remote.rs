//! A lab desktop with a Run dialog, in which either agent can start.

use std::path::PathBuf;

use rdp_automation::agent::{Platform, StartAgent};
use rdp_automation::{Call, Session};

use crate::{Desktop, Server, Setup};

const KEYS: &str = r#"<openbox_config xmlns="http://openbox.org/3.4/rc"><keyboard>
<keybind key="SHORTCUT"><action name="Execute"><command>sh run-dialog</command></action></keybind>
</keyboard></openbox_config>"#;

/// An xrdp desktop that shows the invoice form. For Windows, its programs run under Wine.
pub struct Remote {
    /// The desktop itself.
    pub desktop: Desktop,
    /// The system that the agent sees.
    pub platform: Platform,
}

impl std::ops::Deref for Remote {
    type Target = Desktop;

    fn deref(&self) -> &Desktop {
        &self.desktop
    }
}

/// A file that `cargo xtask` has built for the lab.
pub(crate) fn agent_file(name: &str) -> Vec<u8> {
    let folder =
        PathBuf::from(std::env::var_os("RDP_AGENT_DIR").expect("RDP_AGENT_DIR is not set: use `cargo xtask test`"));
    std::fs::read(folder.join(name)).unwrap_or_else(|cause| panic!("{name}: {cause}"))
}

impl Remote {
    /// A desktop that nobody has logged on to yet.
    pub fn new(platform: Platform) -> Self {
        Self::with(platform, Setup::default())
    }

    /// The same, set up as given.
    pub fn with(platform: Platform, setup: Setup) -> Self {
        let remote = Self { desktop: Desktop::start_with(Server::Xrdp, setup), platform };
        let keys = KEYS.replace("SHORTCUT", remote.pick("A-F2", "W-r"));
        remote.pipe("mkdir -p .config/openbox && cat > .config/openbox/rc.xml", keys.as_bytes());
        remote.on_shortcut(remote.run_dialog());
        if platform == Platform::Windows {
            remote.run("mkdir profile");
            for name in ["wtsapi32.dll", "run_dialog.exe", "probe.exe"] {
                remote.pipe(&format!("cat > {name}"), &agent_file(name));
            }
        }
        remote
    }

    /// A desktop with a session whose agent is up.
    pub async fn ready(platform: Platform) -> (Self, Session) {
        let remote = Self::new(platform);
        let session = remote.connect().await;
        remote.preinstall("");
        session.agent().start().launch(false).await.unwrap_or_else(|error| panic!("{error}"));
        (remote, session)
    }

    /// One of two values, by the system.
    pub fn pick<T>(&self, linux: T, windows: T) -> T {
        if self.platform == Platform::Windows { windows } else { linux }
    }

    /// The shell command that shows a real Run dialog.
    pub fn run_dialog(&self) -> &'static str {
        self.pick("gmrun", "/opt/lab/wine.sh run_dialog.exe")
    }

    /// Sets the shell command that the shortcut runs.
    pub fn on_shortcut(&self, command: &str) {
        // Debian 12's gmrun lasts as long as what it starts. Its shell would then read on in a file that was overwritten.
        self.pipe("cat > run-dialog.new && mv run-dialog.new run-dialog", command.as_bytes());
    }

    /// A start with the system named, since the server is xrdp either way.
    pub fn start_agent(&self, session: &Session) -> Call<StartAgent> {
        session.agent().start().platform(self.pick(None, Some(self.platform)))
    }

    /// Puts the agent into the home folder, and returns its path as the agent's system has it.
    pub fn install(&self) -> String {
        let name = self.pick("rdp-agent", "rdp-agent.exe");
        self.pipe(&format!("rm -f {name} && cat > {name} && chmod +x {name}"), &agent_file(name));
        let path = format!("/home/{}/{name}", self.username);
        self.pick(path.clone(), format!("Z:{}", path.replace('/', "\\")))
    }

    /// Starts the agent as a logon script would.
    pub fn preinstall(&self, arguments: &str) {
        self.install();
        let program = self.pick("./rdp-agent", "/opt/lab/wine.sh rdp-agent.exe");
        self.run(&format!("setsid {program} {arguments} >>agent.out 2>&1 </dev/null &"));
    }

    /// The X side's process ids of the programs whose names begin so.
    pub fn processes(&self, name: &str) -> Vec<u32> {
        let listed =
            self.run(&format!(r"pgrep -u $UID -r R,S,D,T -f '^(/usr/bin/python3 -IS )?(\S*[/\\])?{name}' || true"));
        listed.lines().map(|pid| pid.parse().unwrap()).collect()
    }

    /// Sends the agent a signal from outside.
    pub fn signal_agent(&self, signal: &str) {
        let pids = self.processes("rdp-agent").into_iter().map(|pid| format!(" {pid}")).collect::<String>();
        self.run(&format!("kill -{signal}{pids}"));
    }

    /// The arguments that run the probe with these steps.
    pub fn probe(&self, steps: &[&str]) -> Vec<String> {
        [self.pick("/opt/lab/probe.py", "probe.exe")].iter().chain(steps).map(|word| (*word).to_owned()).collect()
    }

    /// Runs a shell command in the folder that the agent's relative paths start from.
    pub fn at_home(&self, command: &str) -> String {
        self.run(&format!("cd {} && {{ {command}\n}}", self.pick(".", "profile")))
    }

    /// Writes a file there.
    pub fn write(&self, name: &str, content: &[u8]) {
        self.pipe(&format!("cat > '{}{name}'", self.pick("", "profile/")), content);
    }

    /// Reads a file there, if it exists.
    pub fn read(&self, name: &str) -> Option<Vec<u8>> {
        std::fs::read(self.home.join(self.pick("", "profile")).join(name)).ok()
    }

    /// How often the probe's `append` step has run with this file.
    pub fn executions(&self, name: &str) -> usize {
        self.read(name).map_or(0, |marks| marks.len() / b"ran\n".len())
    }

    /// The agent's own folder, from there.
    pub fn agent_folder(&self) -> &'static str {
        self.pick(".local/state/rdp-agent", "AppData/Local/rdp-agent")
    }
}
