use super::*;

const PASTE: &str = "timeout 20 xclip -selection clipboard -o";

fn copy(desktop: &Desktop, kind: &str, content: &str) {
    desktop.pipe(&format!("xclip -selection clipboard -t {kind} >/dev/null 2>&1"), content.as_bytes());
}

/// More different characters than X11 has spare key codes.
fn many_han() -> String {
    ('\u{4e00}'..).take(400).collect()
}

async fn assert_the_agent_types(program: Program) {
    let (workplace, session) = Workplace::open(program).await;
    workplace.start_agent(&session).await;
    let before = session.clipboard().status().await.unwrap().seq;
    copy(&workplace, "text/uri-list", "file:///etc/hosts\r\n");
    session.clipboard().status().since(before).await.unwrap();
    let rows = [row(&["Österreich é É", "paid 👍 today", "Straße 5"]), row(&[&many_han()]), row(&["Документы 1,5"])];
    for row in &rows {
        assert_eq!(session.keyboard().type_text(program.keys_for(row)).await.unwrap().method, TypingMethod::Agent);
    }
    workplace.expect_saved(&session, &rows).await;
    assert_eq!(workplace.run(&format!("{PASTE} -t text/uri-list")), "file:///etc/hosts\r\n");
}

tests! {
    async fn invoice_rows_stay_in_their_cells_and_a_cell_can_be_typed_in_two_calls() {
        let (workplace, session) = Workplace::open(Program::Calc).await;
        copy(&workplace, "UTF8_STRING", "the user's own");
        let mut rows = (1..=8).map(|number| row(&[&format!("INV-{number}"), "Müller & Söhne", "125"])).collect::<Vec<_>>();
        for row in &rows {
            session.keyboard().type_text(Program::Calc.keys_for(row)).await.unwrap();
        }
        for part in ["Ö", "sterreich\t", "É", "é\n"] {
            session.keyboard().type_text(part).await.unwrap();
        }
        rows.push(row(&["Österreich", "Éé"]));
        workplace.expect_saved(&session, &rows).await;
        assert_eq!(workplace.run(PASTE), "the user's own");
    }

    async fn twenty_thousand_characters_arrive_whole() {
        let (workplace, session) = Workplace::open(Program::Writer).await;
        let rows = [row(&[&"Grüße, déjà vu.".repeat(1334)])];
        session.keyboard().type_text(&rows[0][0]).await.unwrap();
        workplace.expect_saved(&session, &rows).await;
    }

    async fn a_program_that_does_not_paste_is_left_as_it_was_and_gets_no_enter() {
        let (workplace, session) = Workplace::open(Program::Xterm).await;
        workplace.start_clipboard_manager();
        copy(&workplace, "UTF8_STRING", "the user's own");
        let error = session.keyboard().type_text("first\nmkdir Entwürfe\nlast\n").await.unwrap_err();
        assert_eq!((error.code(), &error.details()["arrived"]), (ErrorCode::UntypableText, &json!(6)), "{error}");
        session.keyboard().type_text("next\n").await.unwrap();
        workplace.expect_saved(&session, &[row(&["first"]), row(&["next"])]).await;
        assert_eq!(workplace.run(PASTE), "the user's own");
    }

    async fn a_paste_that_opens_a_dialog_is_not_reported_and_gets_no_enter() {
        let (workplace, session) = Workplace::open(Program::Firefox).await;
        // Firefox's alert takes no text, and its prompt has a field of its own. A dialog covers the lower field.
        for (dialog, top, words) in [("alert", 0, 1), ("prompt", 0, 1), ("prompt", 280, 100)] {
            let on_paste = format!("event.preventDefault(); {dialog}(event.clipboardData.getData('text')); document.title = 'answered'");
            let field = format!(r#"<input autofocus style="margin: {top}px 500px" onpaste="{on_paste}">"#);
            workplace.pipe("cat > page.html", format!("<title>{dialog} {top}</title>{field}").as_bytes());
            session.keyboard().press("ctrl+t").await.unwrap();
            workplace.await_title("^Mozilla Firefox");
            session.keyboard().type_text(workplace.run("echo file://$PWD/page.html")).await.unwrap();
            workplace.await_title(&format!("{dialog} {top}"));
            session.wait_until_stable().await.unwrap();

            let typing = session.keyboard().type_text("Müller ".repeat(words) + "\n").timeout(seconds(10.0)).await;
            let error = assert_fails(typing, ErrorCode::UntypableText, Delivery::Uncertain, "no more text");
            assert_eq!(error.details()["arrived"], 0);
            assert!(!workplace.run("xdotool getactivewindow getwindowname").contains("answered"));
            session.keyboard().press("escape").await.unwrap();
            workplace.await_title("answered");
        }
    }

    async fn a_key_that_opens_paste_special_is_not_reported_and_gets_no_enter() {
        let (workplace, session) = Workplace::open(Program::Calc).await;
        workplace.start_clipboard_manager();
        session.keyboard().type_text("Söhne\n").await.unwrap();
        let typing = session.keyboard().type_text("Müller\n").paste_key("ctrl+shift+v").timeout(seconds(10.0));
        let error = typing.await.unwrap_err();
        assert_eq!((error.code(), &error.details()["arrived"]), (ErrorCode::UntypableText, &json!(0)), "{error}");
        assert_eq!(workplace.run("xdotool getactivewindow getwindowname").trim(), "Paste Special");
    }

    async fn a_field_that_opens_a_list_of_suggestions_is_pasted_into() {
        let (workplace, session) = Workplace::open(Program::Firefox).await;
        session.keyboard().press("ctrl+l").await.unwrap();
        session.keyboard().type_text("Müller & Söhne").await.unwrap();
        session.keyboard().send("ctrl+a ctrl+c").await.unwrap();
        workplace.eventually("the copy", || workplace.try_pipe(PASTE, &[]).is_ok_and(|text| text == "Müller & Söhne".as_bytes()));
    }

    async fn text_does_not_overtake_a_shortcut_that_a_busy_page_holds_up() {
        let (workplace, session) = Workplace::open(Program::Firefox).await;
        // The page also keeps changing, which must not pass for the reaction to the shortcut.
        let page = r#"<title>busy</title><input autofocus onkeydown="hold(event)" oninput="document.title = 'overtaken'">
            <marquee>Loading</marquee>
            <script>function hold({ key, ctrlKey }) {
                for (const end = Date.now() + 500 * (key == 'l' && ctrlKey); Date.now() < end;);
            }</script>"#;
        workplace.pipe("cat > busy.html", page.as_bytes());
        workplace.pipe("cat > next.html", b"<title>arrived</title>");
        for (page, title) in [("busy", "busy"), ("next", "arrived")] {
            let address = workplace.run(&format!("echo file://$PWD/{page}.html"));
            session.keyboard().press("ctrl+l").await.unwrap();
            session.keyboard().type_text(address).await.unwrap();
            workplace.await_title(&format!(r"{title}\|overtaken"));
            assert!(workplace.run("xdotool getactivewindow getwindowname").starts_with(title));
        }
    }

    async fn a_terminal_with_a_line_for_a_cursor_takes_the_key_that_is_named() {
        let (workplace, session) = Workplace::open(Program::Terminal).await;
        workplace.run(r"printf '\e[6 q' >/proc/$(pgrep -u $UID -x cat)/fd/2");
        session.wait_until_stable().await.unwrap();
        let error = session.keyboard().type_text("Entwürfe\n").await.unwrap_err();
        assert!(error.code() == ErrorCode::UntypableText && error.hint().unwrap().contains("paste_key"), "{error}");
        session.keyboard().type_text("Entwürfe\n").paste_key("ctrl+shift+v").await.unwrap();
        session.keyboard().paste("Grüße").paste_key("ctrl+shift+v").await.unwrap();
        session.keyboard().press("enter").await.unwrap();
        workplace.expect_saved(&session, &[row(&["Entwürfe"]), row(&["Grüße"])]).await;
    }

    async fn a_field_can_begin_and_end_in_the_last_columns_of_a_terminal() {
        let (workplace, session) = Workplace::open(Program::Terminal).await;
        let mut rows = Vec::new();
        for (column, field) in [(79, "í"), (79, "día"), (78, "’"), (78, "1día"), (80, "í")] {
            let start = "x".repeat(column);
            session.keyboard().type_text(&start).await.unwrap();
            session.keyboard().type_text(format!("{field}\n")).await.unwrap();
            rows.push(row(&[&(start + field)]));
        }
        workplace.expect_saved(&session, &rows).await;
    }

    // A terminal's paste key opens a dialog in Calc, so no letter's shape may pass for a block cursor.
    async fn a_cell_can_begin_with_any_letter_or_digit() {
        let (workplace, session) = Workplace::open(Program::Calc).await;
        let firsts = ('a'..='z').chain('A'..='Z').chain('0'..='9');
        let fields = firsts.enumerate().map(|(number, first)| format!("{first}é {number}")).collect::<Vec<_>>();
        let rows = fields.chunks(3).map(<[String]>::to_vec).collect::<Vec<_>>();
        for row in &rows {
            session.keyboard().type_text(Program::Calc.keys_for(row)).await.unwrap();
        }
        workplace.expect_saved(&session, &rows).await;
    }

    async fn a_program_that_stops_at_any_moment_gets_its_text_once() {
        let (workplace, session) = Workplace::open(Program::Firefox).await;
        workplace.start_clipboard_manager();
        copy(&workplace, "UTF8_STRING", "the user's own");
        let rows = (0..6).map(|number| row(&[&format!("Müller {number}"), "Österreich"])).collect::<Vec<_>>();
        for (number, row) in rows.iter().enumerate() {
            let typing = begin(session.keyboard().type_text(Program::Firefox.keys_for(row)));
            tokio::time::sleep(seconds(0.06 * number as f64)).await;
            workplace.run("pkill -STOP -u $UID firefox; sleep 2.5; pkill -CONT -u $UID firefox");
            typing.await.unwrap().unwrap();
        }
        workplace.expect_saved(&session, &rows).await;
    }

    async fn another_layout_is_named_before_enter_and_the_agent_follows_it() {
        let (workplace, session) = Workplace::open(Program::Firefox).await;
        session.keyboard().type_text("Pay -1,250.00\n").await.unwrap();
        workplace.run("setxkbmap de");
        let error = session.keyboard().type_text("Pay -1,250.00\n").await.unwrap_err();
        assert_eq!((error.code(), &error.details()["layouts"][0]), (ErrorCode::KeyboardMismatch, &json!("de")), "{error}");
        assert_eq!(session.keyboard().press("ctrl+z").await.unwrap_err().code(), ErrorCode::KeyboardMismatch);

        workplace.start_agent(&session).await;
        let status = session.agent().status().await.unwrap();
        assert_eq!((status.keyboard_layout.as_deref(), status.caps_lock), (Some("de"), Some(false)));
        session.keyboard().press("ctrl+a").await.unwrap();
        assert_eq!(session.keyboard().type_text("Pay -2,500.00\n").await.unwrap().method, TypingMethod::Keys);
        // No layout of ours is near this one.
        workplace.run("setxkbmap fr bepo");
        session.keyboard().type_text("Pay -3,750.00\n").await.unwrap();
        workplace.expect_saved(&session, &["Pay -1,250.00", "Pay -2,500.00", "Pay -3,750.00"].map(|text| row(&[text]))).await;
    }

    async fn emoji_arrive_or_are_refused_before_any_key() {
        let (workplace, session) = Workplace::open(Program::Terminal).await;
        let typed = session.keyboard().type_text("paid 👍 today\n").await;
        let mut rows = vec![row(&["paid 👍 today"]), row(&["end"])];
        if workplace.has_old_xrdp() {
            assert_refused(typed, ErrorCode::UntypableText, "👍");
            rows.remove(0);
        } else {
            typed.unwrap();
        }
        session.keyboard().type_text("end\n").await.unwrap();
        workplace.expect_saved(&session, &rows).await;
    }
}

mod with_the_agent {
    use super::*;

    tests! {
        async fn calc() { assert_the_agent_types(Program::Calc).await; }
        async fn writer() { assert_the_agent_types(Program::Writer).await; }
        async fn firefox() { assert_the_agent_types(Program::Firefox).await; }
        async fn sqlitebrowser() { assert_the_agent_types(Program::Sqlitebrowser).await; }
        async fn terminal() { assert_the_agent_types(Program::Terminal).await; }
        async fn xterm() { assert_the_agent_types(Program::Xterm).await; }
    }
}
