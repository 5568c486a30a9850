//! The wrapper, in PowerShell 7 for Linux.

use rdp_automation::Call;
use rdp_automation::agent::Run;

use super::*;

fn pwsh(session: &Session, script: &str) -> Call<Run> {
    let run = session.run(script).shell(Shell::Pwsh).variable("POWERSHELL_TELEMETRY_OPTOUT", "1");
    run.variable("PATH", "/opt/pwsh/bin:/usr/bin")
}

tests! {
    async fn scripts_run_as_written() {
        let (_remote, session) = Remote::ready(Platform::Linux).await;
        let output = async |run: Call<Run>| {
            let ran = run.await.unwrap();
            assert_eq!((ran.exit_code, ran.stderr.as_str()), (Some(0), ""), "{ran:?}");
            ran.stdout
        };
        let script = "\u{feff}1..2 | ForEach-Object { \"Grüße (日本😀) `\"$_`\"\" }\r\n# a comment\r\nWrite-Host 'it''s'";
        assert_eq!(output(pwsh(&session, script)).await, "Grüße (日本😀) \"1\"\nGrüße (日本😀) \"2\"\nit's\n");
        let of_an_old_program = pwsh(&session, r"$text = /usr/bin/printf '\201\233'; $text + 'é'").encoding("cp850");
        assert_eq!(output(of_an_old_program).await, "üøé\n");
        let literals = pwsh(&session, "Write-Output\n").args(["1,2", "$_", "it's ‘x’; exit 9"]);
        assert_eq!(output(literals).await, "1,2\n$_\nit's ‘x’; exit 9\n");
        assert_eq!(output(pwsh(&session, "using namespace System.Text\nparam($a = 'x')\n[StringBuilder]::new($a).ToString()")).await, "x\n");
        assert_eq!(output(pwsh(&session, "$input | ForEach-Object { $_.Length }").stdin("äö\nx\n")).await, "2\n1\n");
        assert_eq!(output(pwsh(&session, "cat").stdin("native ü")).await, "native ü");
        assert_eq!(output(pwsh(&session, "'bare'; exit")).await, "bare\n");
        for ending in ["", "; exit 0"] {
            let table = output(pwsh(&session, &format!("[pscustomobject]@{{ Invoice = 42 }}{ending}"))).await;
            assert_eq!(table.split_whitespace().collect::<Vec<_>>(), ["Invoice", "-------", "42"], "{ending}");
        }
    }

    async fn errors_give_an_exit_code_and_plain_text() {
        let (remote, session) = Remote::ready(Platform::Linux).await;
        let failed = pwsh(&session, "'before'\nSet-Content /nowhere/x 1\n'after'").await.unwrap();
        assert_eq!((failed.exit_code, failed.stdout.as_str()), (Some(1), "before\n"));
        assert!(failed.stderr.starts_with("ERROR: System.IO.DirectoryNotFoundException: "), "{}", failed.stderr);
        assert!(failed.stderr.contains("line:2") && !failed.stderr.contains(['\x1b', '\0']), "{}", failed.stderr);
        let chain = pwsh(&session, "throw [Exception]::new('outer', [FormatException]::new('Проведение'))").await.unwrap();
        assert!(chain.stderr.contains("outer\ncaused by System.FormatException: Проведение\n"), "{}", chain.stderr);
        assert!(pwsh(&session, "[pscustomobject]@{ Invoice = 42 }; throw 1").await.unwrap().stdout.contains("42"));
        assert_eq!(pwsh(&session, "sh -c 'exit 6'").await.unwrap().exit_code, Some(6));
        assert_eq!(pwsh(&session, "exit 7").await.unwrap().exit_code, Some(7));
        let lenient = pwsh(&session, "$ErrorActionPreference = 'Continue'; Write-Error oops; 'on'").await.unwrap();
        assert!(lenient.stdout == "on\n" && lenient.stderr.contains("oops") && !lenient.stderr.contains('\x1b'), "{lenient:?}");

        for mode in [RunMode::Wait, RunMode::Stream, RunMode::Detach] {
            let typo = pwsh(&session, "Add-Content marks ran\nif (1 {").mode(mode).idempotency_key("k").await;
            let error = assert_refused(typo, ErrorCode::ParseError, "The command was: Add-Content marks ran\nif (1 {");
            assert_eq!((&error.details()["line"], &error.details()["column"]), (&json!(2), &json!(7)));
        }
        assert_eq!(remote.executions("marks"), 0);
        assert!(!pwsh(&session, "Add-Content marks ran").idempotency_key("k").await.unwrap().replayed);
        assert_eq!(remote.executions("marks"), 1);
        let early = pwsh(&session, "throw 'no'").mode(RunMode::Detach).watch(seconds(20.0)).await.unwrap();
        assert_eq!((early.early_exit, early.exit_code), (true, Some(1)));
        assert_eq!(remote.run("ls .local/state/rdp-agent/scripts"), "");
    }
}
