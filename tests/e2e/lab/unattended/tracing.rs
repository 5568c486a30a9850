use std::os::unix::fs::PermissionsExt as _;
use std::path::{Path, PathBuf};

use rdp_tests::Ctl;

use super::*;

const PIN: &str = "Zq8\"pin\\4711";

fn files_under(folder: &Path) -> Vec<PathBuf> {
    let entries = folder.read_dir().unwrap().map(|entry| entry.unwrap().path());
    entries.flat_map(|path| if path.is_dir() { files_under(&path) } else { vec![path] }).collect()
}

fn steps(trace: &Path) -> Vec<Value> {
    std::fs::read_to_string(trace.join("trace.jsonl"))
        .unwrap()
        .lines()
        .filter(|line| !line.is_empty())
        .map(|line| serde_json::from_str(line).unwrap())
        .collect()
}

fn unzipped(path: &Path) -> Vec<(String, Vec<u8>)> {
    let mut zip = zip::ZipArchive::new(std::fs::File::open(path).unwrap()).unwrap();
    let entry = |index| {
        let mut file = zip.by_index(index).unwrap();
        let mut content = Vec::new();
        std::io::copy(&mut file, &mut content).unwrap();
        (file.enclosed_name().unwrap().display().to_string(), content)
    };
    let count = zip::ZipArchive::new(std::fs::File::open(path).unwrap()).unwrap().len();
    (0..count).map(entry).collect()
}

tests! {
    async fn each_operation_is_one_step_of_a_page_in_a_browser_by_reading() {
        let desktop = Desktop::start(Server::Xrdp);
        let trace = desktop.local("trace");
        let session = desktop.connect_with(desktop.options().trace(&trace).trace_screens(true)).await;
        let clicked = session.as_actor("clerk").unwrap().target("New invoice").click().await.unwrap();
        session.keyboard().type_text("<b>Müller").await.unwrap();
        for _ in 0..2 {
            session.locate("</script><img src=x onerror=document.title='broken'>").click().timeout(seconds(0.0)).await.unwrap_err();
        }
        tokio::time::timeout(seconds(0.1), session.wait_for_event().into_future()).await.unwrap_err();

        let steps = steps(&trace);
        let outcomes = steps.iter().map(|step| format!("{} {}", step["operation"].as_str().unwrap(), step["outcome"].as_str().unwrap())).collect::<Vec<_>>();
        assert_eq!(outcomes, ["connect ok", "target.click ok", "keyboard.type ok", "locate.click text_not_found", "locate.click text_not_found", "wait_for_event cancelled"]);
        // A button is clicked on its label.
        let center = clicked.target.text.unwrap().bounds().center();
        assert_eq!((&steps[1]["actor"], &steps[1]["points"]), (&json!("clerk"), &json!([center])));
        assert_eq!((&steps[0]["parameters"]["password"], &steps[2]["parameters"]["text"]), (&json!("[secret]"), &json!({ "characters": 9 })));
        let picture = |name: &Value| image::open(trace.join(name.as_str().unwrap())).unwrap().into_rgba8();
        assert!(picture(&steps[2]["after"]).height() < 100, "only what has changed is stored");
        assert!(steps[2]["method"] == "clipboard" && steps[2]["result"].is_null(), "{}", steps[2]);
        let capture = steps[3]["capture"].as_str().unwrap();
        assert!(picture(&json!(format!("{capture}.png"))) == desktop.screen());
        let facts = serde_json::from_slice::<Value>(&std::fs::read(trace.join(format!("{capture}.json"))).unwrap()).unwrap();
        assert!(facts["read"]["lines"].as_array().unwrap().iter().any(|line| line["text"] == "Post and close"), "{facts}");
        assert!(files_under(&trace).into_iter().chain([trace.clone()]).all(|path| path.metadata().unwrap().permissions().mode() & 0o77 == 0));

        let mut lines = std::fs::OpenOptions::new().append(true).open(trace.join("trace.jsonl")).unwrap();
        std::io::Write::write_all(&mut lines, br#"{"version": 1, "operation": "cut sh"#).unwrap();
        let page = Ctl::default().data(&format!("trace show {} -o {}", trace.display(), desktop.local("trace.html").display()));
        assert_eq!((&page["steps"], &page["damaged_lines"]), (&json!(6), &json!(1)));
        succeed(crate::lab::browser("trace").arg(desktop.local("trace.html")).args([center.x, center.y].map(|number| number.to_string())));
    }

    async fn firefox_steps_through_a_page_and_puts_its_pictures_together() {
        let desktop = Desktop::start(Server::Xrdp);
        let trace = desktop.local("trace");
        let traced = desktop.connect_with(desktop.options().trace(&trace).trace_screens(true)).await;
        traced.target("New invoice").click().await.unwrap();
        traced.target("Customer").fill("Nordwind").await.unwrap();
        traced.target("Storno").click().timeout(seconds(0.0)).await.unwrap_err();
        Ctl::default().data(&format!("trace show {} -o {}", trace.display(), desktop.local("trace.html").display()));

        let (workplace, session) = rdp_tests::Workplace::for_jobs(rdp_tests::Program::Firefox, false).await;
        workplace.pipe("cat > trace.html", &std::fs::read(desktop.local("trace.html")).unwrap());
        session.locate("/invoices").click().await.unwrap();
        session.keyboard().type_text(format!("file:///home/{}/trace.html\n", workplace.username)).await.unwrap();
        session.locate("step 4 of 4").expect().await.unwrap();
        session.target("Previous").click().await.unwrap();
        session.locate("step 3 of 4").expect().await.unwrap();
        session.target("After").click().await.unwrap();
        // The page does not tell what was typed, so this is read from its picture.
        session.locate("Nordwind").expect().await.unwrap();
        assert!(workplace.screen().pixels().filter(|pixel| pixel.0 == [0x7f, 0x96, 0xb2, 0xff]).count() > 10_000);
        workplace.screen().save(workplace.local("trace_in_firefox.png")).unwrap();
        crate::lab::keep_picture(&workplace.local("trace_in_firefox.png"));
    }

    async fn an_action_that_waited_keeps_the_screen_of_the_moment_when_it_acted() {
        let desktop = Desktop::start(Server::Xrdp);
        let trace = desktop.local("trace");
        let session = desktop.connect_with(desktop.options().trace(&trace).trace_screens(true)).await;
        session.locate("Ledger").find().await.unwrap();
        let clicking = crate::outcomes::begin(session.locate("Ready now").click().timeout(seconds(30.0)));
        session.locate("Ready now").find().timeout(seconds(0.5)).await.unwrap_err();
        desktop.order(json!(["say", "Ready now"]));
        clicking.await.unwrap().unwrap();

        let [.., missed, clicked] = &steps(&trace)[..] else { panic!("steps are missing") };
        let read = std::fs::read_to_string(trace.join(clicked["read"].as_str().unwrap())).unwrap();
        assert!(read.contains("Ready now") && clicked["before"] != missed["before"], "{clicked}");
    }

    async fn a_python_script_of_200_steps_is_explained_on_a_small_page_after_a_trace_of_version_1() {
        let (workplace, session) = rdp_tests::Workplace::for_jobs(rdp_tests::Program::Firefox, false).await;
        let trace = workplace.local("trace");
        std::fs::create_dir_all(trace.join("captures")).unwrap();
        let stem = "captures/1700000000000-locate.click-text_not_found";
        session.screenshot().path(trace.join(format!("{stem}.png"))).await.unwrap();
        session.close().await;
        let old = json!({ "version": 1, "number": 1, "time_unix": 1.7e9, "seconds": 5.0, "operation": "locate.click", "effect": "changes", "actor": null, "parameters": { "text": "Send" }, "outcome": "text_not_found", "error": { "message": "Send is not on the screen" }, "remark": null, "points": [], "before": null, "after": null, "capture": stem });
        let read = json!({ "frame_seq": 3, "lines": [{ "text": "Company", "confidence": 1.0, "x": 8, "y": 163, "width": 66, "height": 16 }] });
        std::fs::write(trace.join(format!("{stem}.json")), json!({ "version": 1, "step": old, "error": old["error"], "read": read }).to_string()).unwrap();
        std::fs::write(trace.join("trace.jsonl"), format!("{old}\n")).unwrap();

        let mut script = crate::lab::python_with_the_library();
        succeed(script.arg(rdp_tests::source("tests/browser/traced_script.py")).envs(workplace.environment()).current_dir(&workplace.scratch));
        let size = workplace.local("trace.html").metadata().unwrap().len();
        assert!(steps(&trace).len() > 200 && size < 5_000_000, "{size}");
        println!("the page has {size} bytes");
        assert!(!std::fs::read_to_string(trace.join("trace.jsonl")).unwrap().contains("s3cret"));
        succeed(crate::lab::browser("long_trace").current_dir(&workplace.scratch));
        crate::lab::keep_picture(&workplace.local("trace.png"));
    }

    async fn a_trace_stays_within_its_bounds() {
        let desktop = Desktop::start(Server::Xrdp);
        let session = desktop.connect_with(desktop.options().trace(desktop.local("trace"))).await;
        for _ in 0..9000 {
            session.keyboard().press("x".repeat(2000)).await.unwrap_err();
            session.mouse().move_to(-1, 0).await.unwrap_err();
            session.keyboard().up("y".repeat(2000)).await.unwrap_err();
        }
        let sizes = files_under(&desktop.local("trace")).iter().map(|path| path.metadata().unwrap().len()).collect::<Vec<_>>();
        assert!(sizes.len() <= 42 && sizes.iter().all(|size| *size <= 8 << 20), "{sizes:?}");
        assert_eq!(steps(&desktop.local("trace")).pop().unwrap()["number"], 27_001);
    }

    async fn a_planted_password_is_in_no_output_by_reading() {
        let remote = Remote::new(Platform::Linux);
        let mut ctl = Ctl::of(&remote);
        let password = remote.password.clone();
        ctl.set("MY_PIN", PIN);
        ctl.set("RDP_LOG", "debug");
        let mut outputs = Vec::new();
        let mut run = |line: &str| {
            let output = ctl.pipe(line, "");
            outputs.push((line.to_owned(), [output.stdout, output.stderr].concat()));
        };
        ["connect --port 1", &format!("connect --pasword={password}"), &format!("connect u:{password}@host"), "connect --secret pin=MY_PIN --trace-screens"].into_iter().for_each(&mut run);
        remote.expect("ready", json!({}));
        remote.preinstall("");
        ["agent start --no-launch", "locate 'New invoice' --click", "keyboard type-secret pin", &format!("keyboard type {password}")].into_iter().for_each(&mut run);
        remote.expect("customer", json!({ "text": format!("{PIN}{password}") }));
        [&format!("clipboard set {password}"), &format!("run 'true {password}; exit 3'"), "--json session info", "--json status"].into_iter().for_each(&mut run);
        // These repeat what they were given to the caller, and to nobody else.
        ctl.pipe(&format!("locate {password}x --click --wait 0"), "");
        ctl.pipe(&format!("keyboard press '{PIN}'"), "");
        ["diagnose -o live.zip", "trace show"].into_iter().for_each(&mut run);
        let daemon = ctl.data("session info")["daemon_pid"].clone();
        ctl.signal("default", "STOP");
        let seen_by_others = ["cmdline", "environ"].map(|name| std::fs::read(format!("/proc/{daemon}/{name}")).unwrap());
        assert!(!String::from_utf8_lossy(&seen_by_others.concat()).contains(&password));
        ctl.signal("default", "KILL");
        run("diagnose -o dead.zip");

        let [live, dead] = ["live.zip", "dead.zip"].map(|name| unzipped(&ctl.path(name)));
        let has = |entries: &[(String, Vec<u8>)], name: &str| entries.iter().any(|(own, content)| own.starts_with(name) && !content.is_empty());
        assert!(["daemon.log", "trace/trace.jsonl", "trace/captures/", "info.json"].iter().all(|name| has(&live, name) && has(&dead, name)));
        assert!(["screenshot.png", "agent.log"].iter().all(|name| has(&live, name) && !has(&dead, name)));
        let files = files_under(ctl.folder.path()).into_iter().map(|path| (path.display().to_string(), std::fs::read(path).unwrap()));
        for (name, content) in outputs.into_iter().chain(files).chain(live).chain(dead) {
            let text = String::from_utf8_lossy(&content);
            assert!(!text.contains(&password) && !text.contains("Zq8"), "{name}: {}", text.lines().find(|line| line.contains(&password) || line.contains("Zq8")).unwrap());
        }
    }
}
