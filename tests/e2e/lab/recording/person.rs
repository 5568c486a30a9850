//! A person who works through the viewer in Chromium. They look with the session's locators, and act only in the page.

use std::io::{BufRead as _, BufReader, Write as _};
use std::path::Path;
use std::process::{Child, ChildStdout, Stdio};

use rdp_automation::Session;
use rdp_automation::ui::{Role, TargetLocator};
use serde_json::{Value, json};

use crate::outcomes::seconds;

pub struct Person {
    pub session: Session,
    browser: Child,
    replies: BufReader<ChildStdout>,
}

impl Drop for Person {
    fn drop(&mut self) {
        drop(self.browser.stdin.take());
        let _ = self.browser.wait();
    }
}

impl Person {
    pub async fn at(session: &Session) -> Self {
        let url = session.viewer().start().await.unwrap().url;
        let mut browser =
            crate::lab::browser("person").arg(url).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        Self { session: session.clone(), replies: BufReader::new(browser.stdout.take().unwrap()), browser }
    }

    /// Does something in the page, and then takes in what the screen shows, as a person does.
    pub async fn does(&mut self, what: Value) -> Value {
        let seen = self.session.frame().unwrap().seq();
        writeln!(self.browser.stdin.as_ref().unwrap(), "{what}").unwrap();
        let mut reply = String::new();
        self.replies.read_line(&mut reply).unwrap();
        let _ = self.session.wait_for_change().since(seen).timeout(seconds(0.5)).await;
        self.session.wait_until_stable().quiet(seconds(0.5)).await.unwrap();
        serde_json::from_str(&reply).unwrap_or_else(|_| panic!("the browser has ended at {what}"))
    }

    pub async fn points(&mut self, action: &str, target: TargetLocator) {
        let bounds = target.find().await.unwrap().bounds.unwrap();
        // Nobody hits the very middle.
        self.does(json!([action, bounds.center().x + 2, bounds.center().y + 1])).await;
    }

    pub async fn clicks(&mut self, names: &[&str]) {
        for name in names {
            self.points("click", self.session.target(*name)).await;
        }
    }

    pub async fn clicks_in(&mut self, dialog: &str, names: &[&str]) {
        for name in names {
            self.points("click", self.session.target(*name).within(self.session.target(dialog).role(Role::Window)))
                .await;
        }
    }

    pub async fn fills(&mut self, label: &str, text: &str) {
        self.points("click", self.session.target(label).role(Role::Edit)).await;
        self.presses("Control+a").await;
        self.does(json!(["type", text])).await;
    }

    pub async fn presses(&mut self, chord: &str) {
        self.does(json!(["press", chord])).await;
    }

    pub async fn scrolls_to(&mut self, text: &str, over: &str) {
        let heading = self.session.target(over).find().await.unwrap().bounds.unwrap().center();
        while !self.session.target(text).is_visible().await.unwrap() {
            self.does(json!(["wheel", heading.x, heading.y + 200])).await;
        }
    }

    /// Stops recording, and saves the script that the page shows.
    pub async fn saves(&mut self, script: &Path) -> String {
        let shown = self.does(json!(["stop", script.with_extension("png")])).await;
        let saved = self.session.record().stop().output(script).await.unwrap().text;
        println!("{saved}");
        assert_eq!(shown, saved);
        crate::lab::keep_picture(&script.with_extension("png"));
        saved
    }
}
