use rdp_agent_protocol::ui::{ElementState, Role};

use super::*;
use crate::locator::{Click, Expect, Fill, ImageQuery, Query, Select, TargetQuery};
use crate::{Button, ConnectOptions, Direction, ErrorCode, Seconds, keyboard, mouse};

const LANGUAGES: [Language; 4] = [Language::Python, Language::Typescript, Language::Rust, Language::Go];

fn target(text: &str) -> TargetQuery {
    TargetQuery::default().text(text)
}

fn script_of(calls: Vec<Invocation>) -> Script {
    Script { statements: calls.into_iter().map(|call| Statement::Call(call.into())).collect(), ..Script::default() }
}

fn in_a_dialog() -> TargetQuery {
    target("OK").within(AnyQuery::from(target("Don't \"save\"").role(Role::Window))).right_of("a::b").index(0)
}

#[test]
fn the_script_in_rust_is_the_one_that_is_compiled() {
    let mut script = script_of(vec![
        Invocation::of(
            &in_a_dialog(),
            &Click::default().button(Button::Right).count(2).modifiers(["ctrl"]).offset((-3, 4)),
        ),
        Invocation::of(&target("PIN"), &Fill::default().secret("pin")),
        Invocation::of(&target("Company"), &Fill::default().text("a\"\\\n\u{202e}")),
        Invocation::of(&target("Country"), &Select::default().item("Chile")),
        Invocation::of(
            &Query::default().text("Booked").whole_words(true),
            &Expect::default().state(ElementState::Hidden),
        ),
        Invocation::of(&ImageQuery::default().image("icon.png"), &Click::default()),
        Invocation::of(&(), &keyboard::Press::default().keys("ctrl+s")),
        Invocation::of(&(), &mouse::Click::default().x(1).y(2)),
        Invocation::of(&(), &mouse::Drag::default().path(vec![(1, 2).into(), (3, 4).into()])),
        Invocation::of(&(), &mouse::Scroll::default().direction(Direction::Down).amount(9).x(1).y(2)),
        Invocation::of(&(), &crate::clipboard::Set::default().text("a")),
    ]);
    script.secrets.insert("pin".to_owned());
    script.options = Argument::all_of(&ConnectOptions::default().width(1920).default_timeout(Seconds::new(30)), &[]);
    let written = script.write(Language::Rust).unwrap();
    assert!(written == include_str!("expected_rust.txt"), "{written}");
}

#[test]
fn remote_text_stays_one_literal_on_one_line() {
    let script = script_of(vec![Invocation::of(&target("\"); quit() # '\\\n\u{2028}${x}"), &Click::default())]);
    let lines = [
        r#"    session.target("\"); quit() # '\\\n\u2028${x}").click()"#,
        r#"  await session.target('"); quit() # \'\\\n\u2028${x}').click();"#,
        r#"    session.target("\"); quit() # '\\\n\u{2028}${x}").click().await?;"#,
        r#"	check(session.Target("\"); quit() # '\\\n\u2028${x}").Click(ctx))"#,
    ];
    for (language, line) in LANGUAGES.into_iter().zip(lines) {
        let written = script.write(language).unwrap();
        assert!(written.lines().any(|own| own == line), "{written}");
    }
    assert_eq!(script.write(Language::Batch).unwrap_err().code(), ErrorCode::Unsupported);

    let script = script_of(vec![Invocation::of(&target("--json 'a' \"b\" # time.Now").near("-5"), &Click::default())]);
    assert!(
        script
            .write(Language::Batch)
            .unwrap()
            .contains(r#"target click --near=-5 -- '--json '"'"'a'"'"' "b" # time.Now'"#)
    );
    assert!(!script.write(Language::Go).unwrap().contains("\"time\""));
}

#[test]
fn a_locator_is_read_back_from_each_language() {
    for query in [in_a_dialog().into(), AnyQuery::from(Query::default().text("Größe (1)").whole_words(true))] {
        for language in LANGUAGES {
            let written = write_locator(&query, language);
            assert_eq!(serde_json::json!(read_locator(&written).unwrap()), serde_json::json!(query), "{written}");
        }
    }
    assert_eq!(
        write_locator(&read_locator(" Save (all) ").unwrap(), Language::Python),
        "session.target(\"Save (all)\")"
    );
}

#[test]
fn a_locator_that_cannot_be_read_says_why() {
    let deep = "target('a', near=".repeat(100);
    for (typed, why) in [
        ("target('a", "quote"),
        ("target('a'", "bracket"),
        ("target(a)", "in quotes"),
        ("target('a', rol='button')", "rol"),
        ("target('a').click()", "click"),
        ("locateImage('/etc/passwd')", "cannot open"),
        ("target('a', near=locate_image('x.png'))", "cannot open"),
        (&deep, "depth"),
    ] {
        let outcome = read_locator(typed).map(|query| write_locator(&query, Language::Python));
        match outcome {
            Err(error) => assert!(error.message().contains(why), "{typed}: {error}"),
            Ok(read) => panic!("{typed} was read as {read}"),
        }
    }
}
