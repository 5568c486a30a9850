//! Ten jobs in other people's programs, recorded through the viewer. Each script is run unedited on new desktops of
//! another size, where the window has moved, and is judged by what its program saves.

use std::path::PathBuf;

use rdp_automation::ui::Role;
use rdp_tests::{Program, Workplace, source};
use serde_json::json;

use super::person::Person;

pub(super) const SECRET: &str = "s3cret-71";
const COMPANY: &str = "O'Neil \"&\" Sons";

/// Does one of a program's two jobs.
async fn work(person: &mut Person, program: Program, is_second: bool) {
    let session = person.session.clone();
    match (program, is_second) {
        (Program::Firefox, false) => {
            person.fills("Company", COMPANY).await;
            person.presses("Tab").await;
            person.does(json!(["type", "A-177"])).await;
            person.presses("Backspace").await;
            person.fills("PIN", SECRET).await;
            person.clicks(&["Country", "Brasilien", "Urgent", "Air"]).await;
            person.points("expect", session.target("Urgent")).await;
            person.clicks(&["Post"]).await;
            session.locate("Booked as").find().await.unwrap();
        }
        (Program::Firefox, true) => {
            person.scrolls_to("INV-1046", "Customer").await;
            person.points("click", session.target("Approve").right_of("INV-1046")).await;
        }
        (Program::Sqlitebrowser, false) => {
            person.clicks(&["Edit", "Preferences..."]).await;
            person.clicks_in("Preferences", &["Remote", "Configure"]).await;
            person.clicks(&["Proxy Type", "SOCKS5"]).await;
            person.fills("Host Name", "proxy.test").await;
            person.clicks_in("Proxy Configuration", &["OK"]).await;
            person.clicks_in("Preferences", &["Save"]).await;
        }
        (Program::Sqlitebrowser, true) => {
            person.clicks(&["Edit", "Preferences..."]).await;
            person.clicks_in("Preferences", &["General"]).await;
            person.points("click", session.target("enabled").right_of("Prompt to save SQL tabs")).await;
            person.clicks_in("Preferences", &["Save"]).await;
        }
        (Program::Calc, false) => {
            person.clicks(&["Sheet", "Insert Sheet...", "After current sheet"]).await;
            person.fills("Name", "Prices").await;
            person.clicks(&["OK"]).await;
        }
        (Program::Calc, true) => {
            person.clicks(&["Tools", "Protect Sheet..."]).await;
            person.fills("Password", SECRET).await;
            person.fills("Confirm", SECRET).await;
            person.clicks(&["OK"]).await;
            person.presses("Control+s").await;
        }
        (Program::Writer, false) => {
            person.clicks(&["File", "Properties...", "Description"]).await;
            person.fills("Title", COMPANY).await;
            person.clicks(&["OK"]).await;
        }
        (Program::Writer, true) => {
            person.points("click", session.target("Table").right_of("Format")).await;
            person.clicks(&["Insert Table..."]).await;
            person.fills("Name", "Prices").await;
            person.fills("Rows", "5").await;
            person.points("click", session.target("Insert").role(Role::Button)).await;
            person.presses("Control+s").await;
        }
        (_, false) => {
            person.clicks(&["Actions", "New Account..."]).await;
            person.fills("Account name", "Cash box").await;
            person.fills("Account code", "4711").await;
            person.clicks(&["Placeholder", "OK"]).await;
        }
        (_, true) => {
            person.clicks(&["Business", "Customer", "New Customer..."]).await;
            person.fills("Customer Number", "C-4711").await;
            person.fills("Company Name", "Nordwind").await;
            person.fills("Address", "Main Street 5").await;
            person.clicks(&["OK"]).await;
            person.presses("Control+s").await;
        }
    }
}

pub(super) fn judge(workplace: &Workplace, program: Program, is_second: bool) {
    let digest = workplace.run(&format!("printf {SECRET} | iconv -t UTF-16LE | sha1sum | cut -c -40"));
    let form = [
        ("company", COMPANY),
        ("reference", "A-17"),
        ("pin", SECRET),
        ("country", "Brasilien"),
        ("urgent", "on"),
        ("shipping", "Air"),
    ];
    match (program, is_second) {
        (Program::Firefox, false) => workplace.expect_facts(&form),
        (Program::Firefox, true) => workplace.expect_facts(&[("approved", "INV-1046")]),
        // The other programs save at the end of their second job.
        (_, false) => {}
        (Program::Sqlitebrowser, _) => workplace.expect_facts(&[
            ("proxy/type", "socks5"),
            ("proxy/host", "proxy.test"),
            ("%General/promptsqltabsinnewproject", "false"),
        ]),
        (Program::Calc, _) => workplace.expect_facts(&[("Prices key", digest.trim())]),
        (Program::Writer, _) => workplace.expect_facts(&[("title", COMPANY), ("rows of Prices", "5")]),
        _ => workplace.expect_facts(&[
            ("Cash box code", "4711"),
            ("Cash box placeholder", "true"),
            ("Nordwind id", "C-4711"),
            ("Nordwind addr1", "Main Street 5"),
        ]),
    }
}

/// Writes each of a program's jobs into a folder, as a script with each of these endings.
pub(super) async fn record(program: Program, endings: &[&str]) -> (tempfile::TempDir, [PathBuf; 2]) {
    let (workplace, session) = Workplace::for_jobs(program, false).await;
    let folder = tempfile::tempdir().unwrap();
    let scripts = ["first.py", "second.py"].map(|name| folder.path().join(name));
    let mut person = Person::at(&session).await;
    for (script, is_second) in scripts.iter().zip([false, true]) {
        person.does(json!(["record"])).await;
        work(&mut person, program, is_second).await;
        let text = person.saves(script).await;
        assert!([SECRET, "mouse.", "sleep"].iter().all(|word| !text.contains(word)));
        judge(&workplace, program, is_second);
        for ending in endings {
            session.record().stop().output(script.with_extension(ending)).await.unwrap();
        }
    }
    (folder, scripts)
}

pub(super) fn secrets() -> [(&'static str, &'static str); 2] {
    [("RDP_SECRET_PIN", SECRET), ("RDP_SECRET_PASSWORD", SECRET)]
}

async fn replay(program: Program, rounds: u32) {
    let (_folder, scripts) = record(program, &[]).await;
    for (round, has_agent) in (0..rounds).flat_map(|round| [(round, false), (round, true)]) {
        let (workplace, session) = Workplace::for_jobs(program, has_agent).await;
        workplace.run(&format!(
            "xprop -id $(xdotool getactivewindow) _NET_WM_STATE | grep -q MAXIMIZED && xdotool key alt+F10 sleep 0.5
             xdotool getactivewindow windowsize --sync 1150 700 windowmove --sync {} {}",
            90 + 7 * round,
            60 + 3 * round
        ));
        session.close().await;
        for (script, is_second) in scripts.iter().zip([false, true]) {
            println!("round {round} of {}, with the agent: {has_agent}", script.display());
            let mut python = crate::lab::python_with_the_library();
            python.arg(source("tests/browser/replay.py")).arg(script).args(["1440", "900", &has_agent.to_string()]);
            let output = python.envs(workplace.environment()).envs(secrets()).output().unwrap();
            if !output.status.success() {
                let picture = format!("{}/replay-{program:?}.png", env!("CARGO_TARGET_TMPDIR"));
                workplace.screen().save(&picture).unwrap();
                panic!("{}The screen is in {picture}", String::from_utf8_lossy(&output.stderr));
            }
            judge(&workplace, program, is_second);
        }
    }
}

macro_rules! in_each_program {
    ($($name:ident: $rounds:literal;)*) => {$(
        mod $name {
            use super::*;

            tests! {
                async fn firefox() { replay(Program::Firefox, $rounds).await; }
                async fn sqlitebrowser() { replay(Program::Sqlitebrowser, $rounds).await; }
                async fn calc() { replay(Program::Calc, $rounds).await; }
                async fn writer() { replay(Program::Writer, $rounds).await; }
                async fn gnucash() { replay(Program::Gnucash, $rounds).await; }
            }
        }
    )*};
}

in_each_program! {
    once: 1;
    ten_times: 10;
}
