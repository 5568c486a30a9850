//! A real desktop in the lab, and the view from its side.

use std::io::{BufRead as _, BufReader, Read as _, Write as _};
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::{Duration, Instant};

use rdp_automation::{ConnectOptions, Frame, Session};
use serde_json::{Value, json};

const PATIENCE: Duration = Duration::from_secs(20);

/// Which server shows the desktop.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Server {
    /// xrdp: TLS without NLA, with clipboard, drives and dynamic channels.
    Xrdp,
    /// FreeRDP's shadow server: NLA, and only pictures and input.
    Shadow,
    /// GNOME's headless server: NLA, the graphics pipeline and a clipboard, on Wayland.
    Gnome,
    /// Weston's RDP back end: TLS and no logon, on Wayland.
    Weston,
}

/// How to start a desktop.
#[derive(Clone, Debug)]
pub struct Setup {
    /// The size of the screen.
    pub size: (u32, u32),
    /// `form`, `xfce`, `none`, or a command to run under Openbox.
    pub program: &'static str,
    /// Further settings for `lab/guest/desktops.py`.
    pub settings: Value,
}

impl Default for Setup {
    fn default() -> Self {
        Self { size: (1024, 640), program: "form", settings: json!({}) }
    }
}

/// A desktop with an account and a server of its own. Dropping it ends both. Its methods panic on failure.
pub struct Desktop {
    /// Which server shows it.
    pub server: Server,
    /// The server's port on loopback.
    pub port: u16,
    /// The account.
    pub username: String,
    /// Its password.
    pub password: String,
    /// The account's home folder, as seen from outside the lab.
    pub home: PathBuf,
    /// A local folder that lives as long as the desktop.
    pub scratch: tempfile::TempDir,
    setup: Setup,
    control: Mutex<BufReader<UnixStream>>,
}

impl Desktop {
    /// A desktop that shows the invoice form.
    pub fn start(server: Server) -> Self {
        Self::start_with(server, Setup::default())
    }

    /// A desktop set up as given.
    pub fn start_with(server: Server, setup: Setup) -> Self {
        let lab = PathBuf::from(std::env::var_os("RDP_LAB").expect("the lab is not running: use `cargo xtask test`"));
        let mut control =
            BufReader::new(UnixStream::connect(lab.join("run/lab.sock")).expect("the lab's control socket"));
        let mut request = setup.settings.clone();
        request["server"] = json!(format!("{server:?}").to_lowercase());
        (request["program"], request["width"], request["height"]) =
            (json!(setup.program), json!(setup.size.0), json!(setup.size.1));
        let (reply, _) = ask(&mut control, request, &[]).unwrap_or_else(|failure| panic!("{failure}"));
        let text = |name: &str| reply[name].as_str().unwrap().to_owned();
        Self {
            server,
            port: reply["port"].as_u64().unwrap() as u16,
            username: text("username"),
            password: text("password"),
            home: lab.join(&text("home")[1..]),
            scratch: tempfile::tempdir().unwrap(),
            setup,
            control: Mutex::new(control),
        }
    }

    /// Options that log on to this desktop, and remember its certificate in the scratch folder.
    pub fn options(&self) -> ConnectOptions {
        let options = ConnectOptions::new("127.0.0.1").port(self.port).credentials(&self.username, &self.password);
        options.width(self.setup.size.0).height(self.setup.size.1).known_hosts(self.local("known_hosts"))
    }

    /// The variables from which the examples take their options.
    pub fn environment(&self) -> [(&'static str, String); 5] {
        [
            ("RDP_HOST", "127.0.0.1".to_owned()),
            ("RDP_PORT", self.port.to_string()),
            ("RDP_USERNAME", self.username.clone()),
            ("RDP_PASSWORD", self.password.clone()),
            ("RDP_KNOWN_HOSTS", self.local("known_hosts").display().to_string()),
        ]
    }

    /// A path in the scratch folder.
    pub fn local(&self, name: impl AsRef<Path>) -> PathBuf {
        self.scratch.path().join(name)
    }

    /// Connects, and waits for the form to be up.
    pub async fn connect(&self) -> Session {
        self.connect_with(self.options()).await
    }

    /// The same with other options.
    pub async fn connect_with(&self, options: ConnectOptions) -> Session {
        let session = Session::connect(options).await.unwrap_or_else(|error| panic!("{error}"));
        if self.setup.program == "form" {
            self.expect("ready", json!({}));
        }
        session
    }

    /// Runs a shell command in the desktop, and returns its output.
    pub fn run(&self, command: &str) -> String {
        String::from_utf8(self.pipe(command, &[])).unwrap()
    }

    /// The same with input, and output as bytes.
    pub fn pipe(&self, command: &str, input: &[u8]) -> Vec<u8> {
        self.try_pipe(command, input).unwrap_or_else(|failure| panic!("{failure}"))
    }

    /// The same for a command that may fail.
    pub fn try_pipe(&self, command: &str, input: &[u8]) -> Result<Vec<u8>, String> {
        self.ask(json!({ "command": command, "as_root": false }), input)
    }

    /// Runs a shell command as the lab's root.
    pub fn run_as_root(&self, command: &str) -> String {
        let output = self.ask(json!({ "command": command, "as_root": true }), &[]);
        String::from_utf8(output.unwrap_or_else(|failure| panic!("{failure}"))).unwrap()
    }

    /// The account's and xrdp's processes and the ends of their logs, for a failure's message.
    pub fn server_state(&self) -> String {
        self.run_as_root("ps -eo user,pid,ppid,stat,wchan:20,args | grep -e xrdp -e ^${PWD##*/}; tail -n 25 xrdp.log .local/share/xrdp/*.log; true")
    }

    /// Whether the lab has xrdp 0.9.
    pub fn has_old_xrdp(&self) -> bool {
        self.run("/usr/sbin/xrdp --version").starts_with("xrdp 0.9")
    }

    /// Restarts the server with a new certificate.
    pub fn renew_certificate(&self) {
        self.ask(json!({}), &[]).unwrap();
    }

    fn ask(&self, request: Value, input: &[u8]) -> Result<Vec<u8>, String> {
        ask(&mut self.control.lock().unwrap(), request, input).map(|(_, output)| output)
    }

    /// Calls a method of the form, such as `["focus", "notes"]`, and waits until it has run.
    pub fn order(&self, order: Value) {
        let before = self.events("obeyed").len();
        self.pipe("cat > orders", format!("{order}\n").as_bytes());
        self.eventually("the form to obey", || self.events("obeyed").len() > before);
    }

    /// The form's reports of one kind, oldest first.
    pub fn events(&self, kind: &str) -> Vec<Value> {
        let log = std::fs::read_to_string(self.home.join("events.jsonl")).unwrap_or_default();
        log.lines()
            .filter_map(|line| serde_json::from_str::<Value>(line).ok())
            .filter(|event| event["event"] == kind)
            .collect()
    }

    /// Waits until the form's newest report of a kind has these facts, and returns it.
    pub fn expect(&self, kind: &str, facts: Value) -> Value {
        let agrees = |event: &Value| facts.as_object().unwrap().iter().all(|(name, value)| event[name] == *value);
        let started = Instant::now();
        loop {
            match self.events(kind).pop() {
                Some(event) if agrees(&event) => return event,
                last => assert!(started.elapsed() < PATIENCE, "expected {kind} with {facts}, but the last is {last:?}"),
            }
            std::thread::sleep(Duration::from_millis(20));
        }
    }

    /// Waits for something on the far side, which has no way to wake us.
    pub fn eventually(&self, what: &str, mut condition: impl FnMut() -> bool) {
        let started = Instant::now();
        while !condition() {
            assert!(started.elapsed() < PATIENCE, "waited in vain for {what}");
            std::thread::sleep(Duration::from_millis(20));
        }
    }

    /// The keys and buttons that the X server has down.
    pub fn held(&self) -> Vec<String> {
        serde_json::from_str(&self.run("python3 /opt/lab/held.py")).unwrap()
    }

    /// The X server's own pixels.
    pub fn screen(&self) -> image::RgbaImage {
        let dump = self.pipe("xwd -root -silent -nobdrs", &[]);
        let header = |index: usize| u32::from_be_bytes(dump.as_chunks().0[index]) as usize;
        let start = header(0) + 12 * header(19);
        let row_bytes = header(12);
        let pixel_bytes = header(11) / 8;
        image::RgbaImage::from_fn(header(4) as u32, header(5) as u32, |x, y| {
            let pixel = &dump[start + y as usize * row_bytes + x as usize * pixel_bytes..];
            [pixel[2], pixel[1], pixel[0], 255].into()
        })
    }

    /// How many pixels of the frame differ from the X server's; all of them if the sizes do.
    pub fn differing_pixels(&self, frame: &Frame) -> usize {
        let screen = self.screen();
        if screen.dimensions() != (frame.width(), frame.height()) {
            return frame.pixels().len() / 4;
        }
        screen.chunks(4).zip(frame.pixels().chunks(4)).filter(|(theirs, ours)| theirs != ours).count()
    }
}

fn ask(control: &mut BufReader<UnixStream>, mut request: Value, input: &[u8]) -> Result<(Value, Vec<u8>), String> {
    request["length"] = json!(input.len());
    control.get_mut().write_all(&[format!("{request}\n").as_bytes(), input].concat()).unwrap();
    let mut line = String::new();
    control.read_line(&mut line).unwrap();
    let reply = serde_json::from_str::<Value>(&line).expect("a reply from the lab");
    let mut output = vec![0; reply["length"].as_u64().unwrap() as usize];
    control.read_exact(&mut output).unwrap();
    reply["failure"].as_str().map(str::to_owned).map_or(Ok((reply, output)), Err)
}
