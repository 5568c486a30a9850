use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Barrier};

use rdp_tests::{Asked, ChatServer, Reply};

use super::*;

pub(super) fn with_job(job: Value, model: &ChatServer) -> Ctl {
    let mut ctl = Ctl::default();
    std::fs::write(ctl.path("job.json"), format!("\u{feff}{job:#}")).unwrap();
    ctl.set("RDP_MODEL_URL", &model.url);
    ctl
}

fn say(action: &str, mut fields: Value) -> Reply {
    (fields["screen"], fields["action"]) = ("A form".into(), action.into());
    Reply::Say(fields)
}

fn verdicts(results: &Value) -> Vec<&str> {
    results.as_array().unwrap().iter().map(|result| result["verdict"].as_str().unwrap()).collect()
}

fn results_of_steps(result: &Value) -> Vec<&str> {
    result["steps"].as_array().unwrap().iter().map(|step| step["result"].as_str().unwrap()).collect()
}

tests! {
    async fn a_verified_run_is_saved_as_a_script_that_needs_no_model() {
        let desktop = shown(Server::Xrdp).await;
        let model = ChatServer::start(move |asked: &Asked| match asked.turn() {
            0 => say("click", json!({ "mark": asked.mark("New invoice") })),
            1 => say("type", json!({ "text": "Nordwind" })),
            2 => say("click", json!({ "x": 71, "y": 326 })),
            _ => say("done", json!({ "report": "As asked" })),
        });
        let job = json!({ "model": "scripted", "hosts": [entry("a", &desktop)], "actions": [{ "do": "Post it", "expect": "Booked for" }] });
        let ctl = with_job(job, &model);
        ctl.fails("job run job.json --save-script post.doc", 2, "invalid_request");
        ctl.text("job run job.json --save-script post.batch");
        let script = std::fs::read_to_string(ctl.path("post.batch")).unwrap();
        assert!(script.contains("target click Post") && script.contains("text expect 'Booked for'") && !script.contains("mouse"), "{script}");

        let other = Desktop::start(Server::Xrdp);
        Ctl::of(&other).text(&format!("batch --file {}", ctl.path("post.batch").display()));
        other.expect("clicked", json!({ "label": "Post", "customer": "Nordwind" }));
    }

    async fn hosts_work_side_by_side_each_with_its_own_secret_by_reading() {
        let desktops = [shown(Server::Xrdp).await, shown(Server::Shadow).await];
        let both_have_begun = Arc::new(Barrier::new(2));
        let model = ChatServer::start(move |asked: &Asked| match (asked.text().starts_with("Goal: Fill"), asked.turn()) {
            (true, 0) => {
                both_have_begun.wait();
                say("click", json!({ "mark": asked.mark("New invoice") }))
            }
            (true, 1) | (false, 0) => say("type_secret", json!({ "secret": "login.password" })),
            (false, 1) => say("click", json!({ "x": 71, "y": 326 })),
            _ => say("done", json!({ "report": "As asked" })),
        });
        let actions = json!(["Fill in the customer", { "do": "Post it", "secrets": [], "expect": "Booked for" }]);
        let ctl = with_job(json!({ "model": "scripted", "hosts": [entry("a", &desktops[0]), entry("b", &desktops[1])], "actions": actions }), &model);
        let output = ctl.pipe("job run job.json --transcript run.json", "");
        let printed = String::from_utf8(output.stdout).unwrap();
        let audit = String::from_utf8(output.stderr).unwrap();
        assert!(output.status.success() && printed.contains("screen: A form") && printed.contains("2 verified, 2 only claimed"), "{printed}{audit}");
        assert_eq!(audit.matches("[audit] typing the secret login.password").count(), 2);

        let transcript = std::fs::read_to_string(ctl.path("run.json")).unwrap();
        let results = serde_json::from_str::<Value>(&transcript).unwrap()["results"].take();
        assert_eq!(verdicts(&results), ["claimed", "verified", "claimed", "verified"]);
        assert!(results_of_steps(&results[1])[0].contains("may not use that secret"));
        for desktop in &desktops {
            desktop.expect("clicked", json!({ "label": "Post", "customer": desktop.password }));
            let prompts = model.asked().iter().map(|asked| asked.0.to_string()).collect::<String>();
            assert!([&printed, &audit, &transcript, &prompts].iter().all(|text| !text.contains(&desktop.password)));
        }
        for asked in model.asked() {
            let shapes = asked.schema()["properties"]["step"]["anyOf"].as_array().unwrap();
            assert!(shapes.iter().all(|shape| shape["required"].as_array().unwrap().len() == shape["properties"].as_object().unwrap().len()));
            assert_eq!((asked.0.to_string().matches("data:image").count(), asked.picture_size()), (1, Some((960, 600))));
        }
    }

    async fn a_confused_model_is_refused_interrupted_and_stopped_by_reading() {
        let desktop = shown(Server::Xrdp).await;
        let model = ChatServer::start(|asked| match (&asked.text()[6..10], asked.turn()) {
            ("Aims", 0) => say("click", json!({ "x": null, "y": 5 })),
            ("Aims", 1) => Reply::Ramble("I would click the button."),
            ("Aims", 2) => say("run", json!({ "command": "true" })),
            ("Aims", 3) => say("press", json!({ "keys": "ctrl+alt+del" })),
            ("Aims", _) => say("fail", json!({ "report": "A licence wall" })),
            ("Loop", _) => say("click", json!({ "x": 600, "y": 200 })),
            ("Roam", turn) => say("move", json!({ "x": 500 + turn, "y": 100 })),
            _ => say("done", json!({ "report": "Surely" })),
        });
        let actions = json!(["Aims badly", "Loops", { "do": "Boasts", "expect": "Booked for" }, "Roams"]);
        let ctl = with_job(json!({ "model": "scripted", "max_steps": 5, "hosts": [entry("a", &desktop)], "actions": actions }), &model);
        let results = ctl.fails("job run job.json --keep-going --no-images", 4, "job_failed")["details"]["results"].take();
        for (index, steps, words) in [(0, 5, "A licence wall"), (1, 4, "stuck in a loop"), (2, 2, "is not on the screen"), (3, 5, "after 5 steps")] {
            assert!(results_of_steps(&results[index]).len() == steps && results[index]["report"].as_str().unwrap().contains(words), "{}", results[index]);
        }
        assert!(results_of_steps(&results[0])[..4].iter().all(|result| result.starts_with("NOT DONE")) && results_of_steps(&results[1])[2].contains("three times"));
        assert_eq!(desktop.events("button-press").len(), 2);
        assert!(model.asked().iter().all(|asked| !asked.0.to_string().contains("image_url") && asked.mark("Ledger") == 0));
        assert_eq!(verdicts(&ctl.fails("job run job.json --no-marks", 4, "job_failed")["details"]["results"]), ["failed", "skipped", "skipped", "skipped"]);
    }

    async fn trouble_with_the_model_server_is_outlasted_or_named() {
        let desktop = shown(Server::Xrdp).await;
        let count = AtomicUsize::new(0);
        let model = ChatServer::start(move |_| match count.fetch_add(1, Ordering::SeqCst) {
            0 => Reply::Fail(503, "Loading model"),
            1 => Reply::Fail(400, "the request exceeds the available context size"),
            2 => say("done", json!({ "report": "" })),
            3 => Reply::Fail(404, "model 'x' not found"),
            _ => Reply::Hang,
        });
        let mut ctl = Ctl::of(&desktop);
        ctl.set("RDP_MODEL_URL", &model.url);
        let line = format!("job run --host 127.0.0.1:{} --goal Look --no-marks", desktop.port);
        assert_eq!(ctl.data(&line)["claimed"], 1);
        for (flags, words) in [("", "model 'x' not found"), ("--model-timeout 500ms", "did not answer within 0.5 s"), ("--base-url http://127.0.0.1:1", "could not be asked")] {
            let error = ctl.fails(&format!("{line} {flags}"), 1, "job_failed");
            assert!(error["details"]["results"][0]["report"].as_str().unwrap().contains(words), "{error}");
        }

        let before = model.asked().len();
        assert_eq!(ctl.data(&format!("{line} --selftest --model scripted"))["verified"], 1);
        ctl.fails("job run --selftest --model absent", 1, "model_unavailable");
        let running = ctl.command(&format!("--json {line} --transcript run.json")).spawn().unwrap();
        desktop.eventually("the model to be asked", || model.asked().len() == before + 1);
        rdp_tests::succeed(std::process::Command::new("kill").args(["-INT", &running.id().to_string()]));
        assert_eq!(serde_json::from_slice::<Value>(&running.wait_with_output().unwrap().stdout).unwrap()["error"]["code"], "cancelled");
        assert!(std::fs::read_to_string(ctl.path("run.json")).unwrap().contains("interrupted"));
        desktop.eventually("the connection to be gone", || desktop.run(&format!("ss -Htn state established dport = {}", desktop.port)).is_empty());
    }

    async fn a_bad_job_file_is_named_before_anything_connects() {
        let ctl = Ctl::default();
        for (job, words) in [
            (r#"{"hosts": [{"host": "a", "username": "CORP\alice", "password": "hunter2"}]}"#, "line 1"),
            (r#"{"hosts": [{"host": "a", "password": 20250607}], "actions": ["x"]}"#, "hosts[0]: password is not text"),
            (r#"{"hosts": ["a"], "actions": [{"do": "x", "secret": []}]}"#, "actions[0]: secret: unknown field"),
            (r#"{"hosts": ["a"], "actions": [{"do": "x", "secrets": ["hunter2"]}]}"#, "does not have"),
            (r#"{"hosts": ["a", "a"], "actions": ["x"]}"#, "twice"),
            (r#"{"hosts": ["a"], "actions": ["x"], "max_step": 3}"#, "max_step"),
            (r#"{"hosts": ["a"]}"#, "needs a host and an action"),
        ] {
            std::fs::write(ctl.path("job.json"), job).unwrap();
            let message = ctl.fails("job run job.json", 2, "invalid_request")["message"].to_string();
            assert!(message.contains(words) && !message.contains("hunter2") && !message.contains("2025"), "{message}");
        }
    }
}
