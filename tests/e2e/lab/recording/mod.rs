//! The recorder: what it makes of raw input, and whether its scripts do the same again.

mod jobs;
mod person;

use std::io::{BufRead as _, BufReader, Write as _};
use std::process::Stdio;

use rdp_automation::ErrorCode;
use rdp_tests::{Ctl, Desktop, Installed, Program, Server, Workplace, succeed};
use serde_json::json;

use crate::outcomes::{assert_refused, seconds};

tests! {
    async fn raw_input_from_a_shell_gives_an_icon_a_secret_and_a_batch_file_that_stops_at_a_failure() {
        let (workplace, session) = Workplace::for_jobs(Program::Firefox, false).await;
        assert_refused(session.record().stop().await, ErrorCode::InvalidRequest, "nothing has been recorded");
        session.close().await;
        let mut ctl = Ctl::of(&workplace);
        let pause = "wait-until-stable --quiet 500ms";
        // The button that reloads the page, the company, the PIN, and the bare page.
        let work = ["mouse click 96 116", "mouse click 200 170", "keyboard type -- --help", "mouse click 120 245", "keyboard type s3cret-71", "mouse click 1100 700"];
        for line in ["connect", "record start"].into_iter().chain(work) {
            ctl.text(line);
            ctl.text(pause);
        }
        ctl.fails("record start", 2, "invalid_request");
        ctl.fails("record stop --output script.doc", 2, "invalid_request");
        assert_eq!(ctl.data("record stop --output script.batch")["secret_variables"][0], "RDP_SECRET_PIN");
        let script = std::fs::read_to_string(ctl.path("script.batch")).unwrap();
        let wanted = ["image click icon-", "target fill -- Company --help", "target fill PIN --secret pin", "could be named", "mouse click 1100 700"];
        assert!(wanted.iter().all(|line| script.contains(line)) && !script.contains("s3cret"), "{script}");
        ctl.text("disconnect");

        let (other, session) = Workplace::for_jobs(Program::Firefox, false).await;
        session.close().await;
        other.environment().into_iter().for_each(|(name, value)| ctl.set(name, value));
        assert_eq!(ctl.envelope("batch --file script.batch").1["error"]["details"]["results"].as_array().map(Vec::len), Some(1));
        ctl.set("RDP_SECRET_PIN", "1234");
        ctl.text("batch --file script.batch");
        other.connect().await.target("Company").expect().text("--help").await.unwrap();
    }

    async fn a_password_that_a_terminal_does_not_show_is_a_secret() {
        let (workplace, session) = Workplace::log_on(Program::Terminal, |options| options).await;
        workplace.run("setsid xfce4-terminal -T rows -x bash -c 'read -p Name: a; read -s -p Word: b; echo; echo Welcome back; sleep 600' >/dev/null 2>&1 </dev/null &");
        session.locate("Name:").find().timeout(seconds(60.0)).await.unwrap();
        session.record().start().await.unwrap();
        for (text, answer) in [("auditor\n", "Word:"), ("s3cret-71\n", "Welcome")] {
            session.keyboard().type_text(text).await.unwrap();
            session.locate(answer).find().timeout(seconds(20.0)).await.unwrap();
        }
        let script = session.record().stop().await.unwrap().text;
        assert!(script.contains("type(\"auditor\")") && script.contains("type_secret(\"password\")") && !script.contains("s3cret"), "{script}");
    }

    async fn a_model_is_recorded_through_mcp() {
        let desktop = Desktop::start(Server::Xrdp);
        let ctl = Ctl::of(&desktop);
        let host = json!({ "name": "erp", "host": "127.0.0.1", "port": desktop.port, "username": desktop.username, "password": desktop.password });
        std::fs::write(ctl.path("job.json"), json!({ "hosts": [host] }).to_string()).unwrap();
        let mut server = ctl.command("mcp --job job.json --all-tools --save-script script.go").stdin(Stdio::piped()).spawn().unwrap();
        let mut replies = BufReader::new(server.stdout.take().unwrap()).lines();
        let hello = json!({ "protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": { "name": "test", "version": "1" } });
        let call = |name: &str, arguments| ("tools/call", json!({ "name": name, "arguments": arguments }));
        let requests = [("initialize", hello), call("target_click", json!({ "text": "New invoice" })), call("mouse_click", json!({ "x": 95, "y": 435 }))];
        for (id, (method, parameters)) in requests.into_iter().enumerate() {
            writeln!(server.stdin.as_ref().unwrap(), "{}", json!({ "jsonrpc": "2.0", "id": id, "method": method, "params": parameters })).unwrap();
            assert!(!replies.next().unwrap().unwrap().contains("\"isError\":true"));
        }
        drop(server.stdin.take());
        assert!(server.wait().unwrap().success());
        let script = std::fs::read_to_string(ctl.path("script.go")).unwrap();
        assert!(script.contains(r#"Target("New invoice").Click"#) && script.contains(r#"Target("Post").Click"#), "{script}");
    }

    async fn packaged_node_names_its_steps_and_lines_in_a_trace() {
        let desktop = Desktop::start(Server::Xrdp);
        let script = "import { connect } from 'rdp-automation';
            const { RDP_PORT, RDP_USERNAME: username, RDP_PASSWORD: password } = process.env;
            const session = await connect(`127.0.0.1:${RDP_PORT}`, { username, password, trace: 'trace' });
            await session.step('Begin', () => session.mouse.click(95, 105));
            await session.close();";
        std::fs::write(desktop.local("traced (1).js"), script).unwrap();
        succeed(Installed::from_packages().node(&desktop.local("traced (1).js")).envs(desktop.environment()).current_dir(&desktop.scratch));
        let trace = std::fs::read_to_string(desktop.local("trace/trace.jsonl")).unwrap();
        let click = trace.lines().find(|line| line.contains("mouse.click")).unwrap();
        assert!(click.contains(r#""within":["Begin"]"#) && click.contains("traced (1).js:4"), "{click}");
    }

    async fn packaged_node_go_and_batch() {
        let (_folder, scripts) = jobs::record(Program::Firefox, &["ts", "go", "batch"]).await;
        let installed = Installed::from_packages();
        for ending in ["ts", "go", "batch"] {
            let (workplace, session) = Workplace::for_jobs(Program::Firefox, false).await;
            session.close().await;
            let ctl = Ctl::of(&workplace);
            for (script, is_second) in scripts.iter().zip([false, true]) {
                let script = script.with_extension(ending);
                let mut command = match ending {
                    "ts" => installed.node(&script),
                    "go" => installed.go(&script, &[]),
                    _ => ctl.command(&format!("batch --file {}", script.display())),
                };
                succeed(command.envs(workplace.environment()).envs(jobs::secrets()).env_remove("LD_LIBRARY_PATH"));
                jobs::judge(&workplace, Program::Firefox, is_second);
            }
        }
    }
}
