use serde_json::{Value, json};

use super::*;

fn request(line: &str) -> Result<(String, Value)> {
    match parse(&shlex::split(line).unwrap().into_iter().map(OsString::from).collect::<Vec<_>>())? {
        Parsed::Command(invocation) => Ok((invocation.request.operation, invocation.request.parameters.into())),
        Parsed::Text(text) => panic!("{text}"),
    }
}

#[test]
fn every_command_has_help_whose_examples_are_good_requests() {
    whole_tree().debug_assert();
    for form in all_forms(None) {
        let arguments = form.path.split(' ').chain(["--help"]).map(OsString::from).collect::<Vec<_>>();
        let Ok(Parsed::Text(help)) = parse(&arguments) else { panic!("{} has no help", form.path) };
        let examples = help.split_once("Examples:").unwrap().1.split("  rdpctl ").skip(1).collect::<Vec<_>>();
        assert!(!examples.is_empty());
        for example in examples {
            let (operation, parameters) = request(example).unwrap_or_else(|failure| panic!("{example}: {failure}"));
            let refusal = catalogue::find(&operation)
                .and_then(|row| row.prepare(None, &parameters.to_string(), Vec::new()).map(drop));
            let is_good = form.kind != Kind::Operation
                || refusal.as_ref().err().is_none_or(|error| error.message().ends_with("needs a session"));
            assert!(is_good, "{example}: {refusal:?}");
        }
    }
    assert!(
        whole_tree()
            .get_subcommands()
            .all(|command| command.get_about().is_some_and(|about| !about.to_string().is_empty()))
    );
}

#[test]
fn values_are_read_as_people_write_them() {
    for (line, operation, parameters) in [
        (
            "--session x mouse --json drag 1 2 3,4",
            "mouse.drag",
            json!({ "path": [{ "x": 1, "y": 2 }, { "x": 3, "y": 4 }] }),
        ),
        ("keyboard type -12.50 --delay 20", "keyboard.type", json!({ "text": "-12.50", "delay": 0.02 })),
        ("keyboard type -- --json", "keyboard.type", json!({ "text": "--json" })),
        ("window move 10 20", "window.move", json!({ "x": 10, "y": 20 })),
        (
            "element has-state --name Post read-only",
            "element.has_state",
            json!({ "state": "read_only", "name": "Post" }),
        ),
        ("locate click --wait 250", "locate.all", json!({ "text": "click", "timeout": 0.25 })),
        (
            "text find Post --timeout 2m --region '1, 2, 3, 4'",
            "locate.find",
            json!({ "text": "Post", "region": { "x": 1, "y": 2, "width": 3, "height": 4 }, "timeout": 120.0 }),
        ),
        (
            "text click OK --within 'window \"Text Import\"' --near-locator 'target Name --index 1' --offset -5,0",
            "locate.click",
            json!({
                "text": "OK",
                "within": { "window": { "selector": "Text Import" } },
                "near": { "target": { "text": "Name", "index": 1 } },
                "offset": { "x": -5, "y": 0 },
            }),
        ),
        ("target expect Total --text 1,250.50", "target.expect", json!({ "text": "Total", "expect_text": "1,250.50" })),
        ("wait-for-any 'a=text x=1'", "wait_for_any", json!({ "locators": { "a": { "locate": { "text": "x=1" } } } })),
        ("agent start --no-launch --timeout 5000", "agent.start", json!({ "launch": false, "timeout": 5.0 })),
        (
            "automate run dir /b --shell CMD.EXE --wait --stream --process-timeout 500",
            "run",
            json!({ "command": "dir", "args": ["/b"], "timeout": 0.5, "shell": "cmd", "mode": "wait" }),
        ),
    ] {
        assert_eq!(request(line).unwrap(), (operation.to_owned(), parameters), "{line}");
    }
}

#[test]
fn what_could_be_misread_is_refused() {
    for (line, words) in [
        ("run x --timeout 60", "--timeout: write 60s or 60ms"),
        ("agent start --linger 3600", "write 3600s"),
        ("mouse click 1.5 2", "X: \"1.5\" is not a whole number"),
        ("mouse drag 1 2 3", "no y"),
        ("screenshot --region 1,2,3", "x,y,width,height"),
        ("keyboard type two words", "unexpected argument 'words'"),
        ("keyboard type --dealy 20 x", "--dealy"),
        ("text click OK --within Import", "a locator begins with one of text"),
        ("mouse clik", "clik"),
        ("mouse", "a command is needed"),
    ] {
        let failure = request(line).unwrap_err();
        assert!(failure.exit_code() == 2 && failure.message.contains(words), "{line}: {failure}");
    }
}
