//! The recipes of docs/recipes.md and the library for Robot Framework, in Firefox.

use std::process::Stdio;

use rdp_tests::{Program, Workplace};

use super::*;

fn example(workplace: &Workplace, name: &str) -> Command {
    let mut python = Installed::from_packages().python();
    python.arg(source(&format!("bindings/python/examples/{name}")));
    python.envs(workplace.environment()).current_dir(&workplace.scratch);
    python
}

fn posted(workplace: &Workplace) -> Vec<Vec<String>> {
    serde_json::from_str(&workplace.run("python3 /opt/lab/workplace/programs.py saved firefox")).unwrap()
}

tests! {
    async fn invoices_are_entered_once_although_the_script_is_killed_at_each_post() {
        let workplace = Workplace::with_ledger().await;
        let invoices = [["R-4711", "Müller, Söhne", "12.50"], ["R-4712", "Acme", "7.25"], ["R-4713", "Nordwind", "99.95"], ["R-4714", "Contoso", "3.15"]];
        let lines = invoices.map(|invoice| invoice.map(|cell| format!("\"{cell}\"")).join(",") + "\r\n");
        std::fs::write(workplace.local("invoices.csv"), format!("\u{feff}Number,Customer,Amount\r\n{}\r\n", lines.concat())).unwrap();
        for count in 1..invoices.len() {
            let mut script = example(&workplace, "enter_invoices.py").arg("invoices.csv").stdout(Stdio::null()).spawn().unwrap();
            // The program has the invoice then, and has not said so yet.
            while posted(&workplace).len() < count {
                assert!(script.try_wait().unwrap().is_none(), "the script has ended");
            }
            script.kill().unwrap();
            script.wait().unwrap();
        }
        let printed = succeed(example(&workplace, "enter_invoices.py").arg("invoices.csv"));
        assert!(printed.ends_with("R-4713 was booked before\nR-4714 is booked\n"), "{printed}");
        assert_eq!(posted(&workplace), invoices);
    }

    async fn a_long_table_is_copied_and_a_spreadsheet_runs_none_of_its_cells() {
        let workplace = Workplace::with_ledger().await;
        succeed(example(&workplace, "copy_table.py").args(["Remark", "accounts.csv"]));
        let file = std::fs::read_to_string(workplace.local("accounts.csv")).unwrap();
        let remarks = ["Paid in full", "'=SUM(A1:A9)", "Reminder sent", "'+44 urgent", "'@accounts"];
        let row = |number: usize| format!("AC-{},{},{}{}.25", 2111 + number, remarks[number % 5], "-".repeat(number % 2), 7 * number + 3);
        let wanted = ["\u{feff}Account,Remark,Balance".to_owned()].into_iter().chain((0..120).map(row));
        assert_eq!(file.lines().collect::<Vec<_>>(), wanted.collect::<Vec<_>>());

        workplace.pipe("cat > accounts.csv", file.as_bytes());
        let sheet = workplace.run("soffice --headless --convert-to fods accounts.csv >/dev/null && cat accounts.fods");
        assert!(sheet.contains("=SUM(A1:A9)") && sheet.contains(r#"office:value="-10.25""#) && !sheet.contains("table:formula"));
    }

    async fn robot_fills_in_a_form_and_logs_the_screen_of_a_failure_but_no_password() {
        let (workplace, session) = Workplace::for_jobs(Program::Firefox, false).await;
        session.close().await;
        let failing = "\nMiss A Button\n    ${form} =    Target    Country\n    Target Click    Storno    below=${form}    count=2    timeout=0.5\n";
        let suite = std::fs::read_to_string(source("bindings/python/examples/post_invoice.robot")).unwrap() + failing;
        std::fs::write(workplace.local("invoice.robot"), suite).unwrap();
        let mut robot = Installed::from_packages().python();
        robot.args(["-m", "robot", "--loglevel", "TRACE", "invoice.robot"]).envs(workplace.environment());
        let output = robot.current_dir(&workplace.scratch).output().unwrap();
        let printed = String::from_utf8_lossy(&output.stdout) + String::from_utf8_lossy(&output.stderr);
        assert!(printed.contains("1 passed, 1 failed") && printed.contains("\"Storno\" below") && !printed.contains("ERROR"), "{printed}");
        workplace.expect_facts(&[("company", "Müller & Söhne"), ("country", "Österreich"), ("urgent", "on")]);
        let log = std::fs::read_to_string(workplace.local("output.xml")).unwrap();
        assert!(log.matches("data:image/png;base64,iVBOR").count() == 1 && !log.contains(&workplace.password));
    }
}
