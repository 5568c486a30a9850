//! Windows' packages under Wine, with Python and Node for Windows. Wine is not Windows: docs/verified.md has the limits.

use rdp_automation::agent::Platform;
use rdp_tests::{Desktop, Fault, Proxy, Remote, Server};
use serde_json::json;

use crate::lab::languages::{form, scenarios, shown};

const PYTHON: &str = r"/opt/windows-python/python.exe -B";
const NODE: &str = "/opt/windows-node/node.exe --expose-gc";
const RDPCTL: &str = "/opt/on-windows/python/bin/rdpctl.exe";

/// An account of its own in which the Windows programs run, as on another machine.
struct Caller {
    account: Remote,
    variables: String,
}

impl Caller {
    fn of(desktop: &Desktop) -> Self {
        let account = Remote::new(Platform::Windows);
        let mut caller = Self { account, variables: String::new() };
        for (name, value) in desktop.environment().into_iter().filter(|(name, _)| *name != "RDP_KNOWN_HOSTS") {
            caller.set(name, &value);
        }
        caller.set("PYTHONPATH", r"Z:\opt\on-windows\python");
        caller.set("PYTHONUTF8", "1");
        caller
            .account
            .run("mkdir 'profile/Büro 1' && /opt/lab/wine.sh reg add 'HKCU\\Software\\Wine' /v Version /d win10 /f");
        caller
    }

    fn set(&mut self, name: &str, value: &str) {
        self.variables += &format!(" {name}={}", shlex::try_quote(value).unwrap());
    }

    /// The shell line for a program, in a folder whose name has a space and an accent.
    fn line(&self, program: &str) -> String {
        format!("cd 'profile/Büro 1' && env{} /opt/lab/wine.sh {program}", self.variables)
    }

    /// Its output goes to files. Node under Wine cannot open a Unix pipe, and any child would keep one open.
    fn run(&self, program: &str) -> String {
        let line = self.line(program);
        self.account.run(&format!(
            ": >input; ({line}) <input >output 2>errors && cat output || {{ cat output errors >&2; false; }}"
        ))
    }

    fn has_file(&self, name: &str) -> bool {
        self.account.home.join("profile/Büro 1").join(name).exists()
    }
}

async fn passes_the_scenarios(program: &str) {
    let remote = shown(form()).await;
    let [proxy, _] = crate::lab::proxies::start_proxies(&remote);
    let mut caller = Caller::of(&remote);
    caller.set("RDP_TEST_PROXY", &proxy);
    scenarios::judge(&remote, &caller.run(program));
}

tests! {
    async fn each_example_does_the_main_job() {
        for example in [
            &format!("{PYTHON} /opt/on-windows/python/post_invoice.py"),
            &format!("{NODE} /opt/on-windows/node/post-invoice.js"),
            "/opt/on-windows/c/lib/post_invoice.exe",
            "/opt/on-windows/c/lib/post-invoice.exe",
        ] {
            let desktop = Desktop::start(Server::Xrdp);
            let caller = Caller::of(&desktop);
            caller.run(example);
            desktop.expect("clicked", json!({ "label": "Post", "customer": "Alpine Tools & Co. 42" }));
            assert!(desktop.events("clicked").len() == 2 && caller.has_file("posted.png"), "{example}");
        }
    }

    async fn python_passes_the_scenarios() {
        passes_the_scenarios(&format!("{PYTHON} /opt/on-windows/python/scenarios.py")).await;
    }

    async fn node_passes_the_scenarios() {
        passes_the_scenarios(&format!("{NODE} /opt/on-windows/node/scenarios.js")).await;
    }

    async fn a_drive_has_spaces_and_accents_in_its_names() {
        let remote = shown(form()).await;
        Caller::of(&remote).run(&format!("{PYTHON} /opt/on-windows/python/on_windows.py drives"));
        assert_eq!(remote.read("read").unwrap(), b"von Windows");
    }

    async fn ctrl_c_ends_a_drag_and_lets_go() {
        let remote = shown(form()).await;
        let caller = Caller::of(&remote);
        std::thread::scope(|scope| {
            scope.spawn(|| caller.run(&format!("{PYTHON} /opt/on-windows/python/on_windows.py ctrl_c")));
            remote.expect("button-press", json!({ "x": 620 }));
            remote.run_as_root(&format!("pkill -INT -u {} -x python.exe", caller.account.username));
            remote.expect("button-release", json!({ "x": 700, "y": 400 }));
        });
        assert!(remote.events("button-release").len() == 2 && remote.held().is_empty());
    }

    async fn rdpctl_holds_a_session_behind_its_named_pipe_and_notices_a_dead_link() {
        let remote = shown(form()).await;
        let proxy = Proxy::to(remote.port).await;
        let mut caller = Caller::of(&remote);
        caller.set("RDP_PORT", &proxy.port.to_string());
        let rdpctl = |line: &str| tokio::task::block_in_place(|| caller.run(&format!("{RDPCTL} {line}")));
        for line in ["connect --keep-alive 2s", "locate 'New invoice' --click", "keyboard type 'Grüße & Söhne'", "target click Post"] {
            rdpctl(line);
        }
        remote.expect("clicked", json!({ "label": "Post", "customer": "Grüße & Söhne" }));
        rdpctl("screenshot 'Bild für März.png'");
        assert!(caller.has_file("Bild für März.png"));

        proxy.strike(Fault::BlackHole);
        assert!(rdpctl("wait-for-event disconnected --timeout 20s").contains("disconnected"));
        rdpctl("disconnect");
    }
}
