//! The examples and bindings, each installed outside the checkout and run in a process of its own.

mod fleet;
mod recipes;
pub(super) mod scenarios;
mod snippets;

use std::process::Command;

use rdp_automation::agent::Platform;
use rdp_tests::{Desktop, Installed, Remote, Server, Setup, built, source, succeed};
use serde_json::json;

/// The invoice form with its accessibility tree, and a Run dialog from which a package can start its own agent.
pub(super) fn form() -> Remote {
    let remote = Remote::with(
        Platform::Linux,
        Setup { program: "env -u NO_AT_BRIDGE python3 /opt/lab/form.py", size: (1280, 800), ..Setup::default() },
    );
    remote.on_shortcut("env -u NO_AT_BRIDGE gmrun");
    remote
}

/// Logs on once, so that a program finds the form there.
pub(super) async fn shown(remote: Remote) -> Remote {
    let session = remote.connect().await;
    remote.expect("ready", json!({}));
    session.close().await;
    remote
}

fn run_on(desktop: &Desktop, program: &mut Command) -> String {
    program.envs(desktop.environment()).env("RDP_TEST_EVENTS", desktop.home.join("events.jsonl"));
    // Cargo points it at the library in the target folder.
    succeed(program.env_remove("LD_LIBRARY_PATH").env_remove("RDP_AGENT_DIR").current_dir(&desktop.scratch))
}

/// What every example does, as the form saw it.
pub(super) fn assert_does_the_main_job(server: Server, example: &mut Command) {
    let desktop = Desktop::start(server);
    run_on(&desktop, example);
    desktop.expect("clicked", json!({ "label": "Post", "customer": "Alpine Tools & Co. 42" }));
    assert_eq!(desktop.events("clicked").len(), 2);
    assert_eq!(image::open(desktop.local("posted.png")).unwrap().width(), desktop.screen().width());
}

fn examples(installed: &Installed, is_static: bool) -> [Command; 4] {
    let mut python = installed.python();
    python.arg(source("bindings/python/examples/post_invoice.py"));
    [
        Command::new(installed.c(&source("rdp-ffi/examples/post_invoice.c"), is_static)),
        python,
        installed.node(&source("bindings/node/examples/post-invoice.js")),
        Command::new(installed.0.join("go/post-invoice")),
    ]
}

/// The README's commands, and a command through an agent that rdpctl has to find by itself if it `carries_agents`.
async fn assert_rdpctl_does_the_main_job(program: std::path::PathBuf, carries_agents: bool) {
    let remote = shown(form()).await;
    let mut ctl = rdp_tests::Ctl::of(&remote);
    ctl.program = program;
    if carries_agents {
        ctl.set("RDP_AGENT_DIR", "");
    }
    let readme = std::fs::read_to_string(source("README.md")).unwrap();
    let lines = readme
        .lines()
        .filter_map(|line| line.strip_prefix("rdpctl "))
        .map(|line| line.replace(r"10.0.0.5 -u 'CORP\alice'", "--agent"));
    let last = lines.clone().next_back().unwrap();
    let lines = lines.filter(|line| line != "disconnect");
    assert!(lines.map(|line| ctl.text(&line)).collect::<String>().contains("Booked for") && last == "disconnect");
    remote.expect("clicked", json!({ "label": "Post", "customer": "Grüße & Söhne" }));
    assert_eq!(ctl.text("run 'echo here'"), "here\n");
    ctl.text(&last);
}

on_both_servers! {
    async fn rust_example(server) {
        assert_does_the_main_job(server, &mut Command::new(built("examples/post_invoice")));
    }

    async fn packaged_examples(server) {
        for mut example in examples(&Installed::from_packages(), server == Server::Shadow) {
            assert_does_the_main_job(server, &mut example);
        }
    }
}

tests! {
    async fn installed_from_git() {
        let installed = Installed::from_git();
        for mut example in examples(&installed, false).into_iter().chain([Command::new(installed.0.join("post_invoice"))]) {
            assert_does_the_main_job(Server::Xrdp, &mut example);
        }
        for (program, carries_agents) in [("cargo/bin/rdpctl", false), ("python/bin/rdpctl", true), ("node/node_modules/.bin/rdpctl", true)] {
            assert_rdpctl_does_the_main_job(installed.0.join(program), carries_agents).await;
        }
    }

    async fn packaged_rdpctl() {
        for program in ["python/bin/rdpctl", "node/node_modules/.bin/rdpctl"] {
            assert_rdpctl_does_the_main_job(Installed::from_packages().0.join(program), true).await;
        }
    }

    async fn packaged_c_abi() {
        let desktop = shown(Remote::new(Platform::Linux)).await;
        run_on(&desktop, &mut Installed::from_packages().under_valgrind(&source("tests/c/abi.c")));
        desktop.expect("customer", json!({ "text": "from C" }));
        desktop.expect("key_up", json!({ "key": "Shift_L" }));
        desktop.expect("button-release", json!({ "button": 1, "x": 710, "y": 210 }));
        assert!(desktop.events("button-release").iter().any(|click| click["button"] == 3 && click["x"] == 700 && click["y"] == 200));
    }

    async fn packaged_python_suite() {
        let desktop = Remote::new(Platform::Linux);
        let mut pytest = Installed::from_packages().python();
        pytest.args(["-m", "pytest", "-q", "-p", "no:cacheprovider"]).arg(source("bindings/python/tests"));
        run_on(&desktop, pytest.env("RDP_TEST_RECOGNIZER", rdp_tests::transliterating_recognizer(desktop.scratch.path())));
    }

    async fn packaged_node_suite() {
        let printed = run_on(&*shown(form()).await, &mut Installed::from_packages().node(&source("bindings/node/test/session.test.js")));
        assert!(printed.contains("pass 6"), "{printed}");
    }

    async fn packaged_node_runs_a_script_for_agent_rdp() {
        let desktop = shown(form()).await;
        run_on(&desktop, &mut Installed::from_packages().node(&source("bindings/node/test/agent-rdp.ts")));
        let facts = |kind, names: [&str; 2]| desktop.events(kind).iter().map(|event| json!(names.map(|name| &event[name]))).collect::<Vec<_>>();
        let mut presses = facts("button-press", ["button", "x"]);
        presses.dedup();
        assert_eq!(json!(presses), json!([[1, 610], [3, 630], [1, 650], [1, 700], [1, 665]]));
        desktop.expect("2button-press", json!({ "x": 650 }));
        desktop.expect("scroll", json!({ "direction": "down", "x": 800 }));
        let clicks = [["New invoice", ""], ["Post", "Hello мир!"], ["Post and close", "text"], ["Post and close", "text"]];
        assert_eq!(json!(facts("clicked", ["label", "customer"])), json!(clicks));
    }
}
