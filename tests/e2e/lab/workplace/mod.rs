//! Typing into and operating programs that other people wrote, judged by what they save or submit.

mod controls;
mod file_dialogs;
mod seeded;
mod sheets;
mod shell;
mod translated;
mod typing;
mod web_forms;
mod web_tables;

use rdp_automation::{Delivery, ErrorCode, Session, TypingMethod};
use rdp_tests::{Desktop, Program, Workplace};

use serde_json::json;

use crate::outcomes::{assert_fails, assert_refused, begin, seconds};

fn row(fields: &[&str]) -> Vec<String> {
    fields.iter().map(|field| field.to_string()).collect()
}

/// Opens a page that has this title in the browser.
async fn show_page(workplace: &Workplace, session: &Session, title: &str, page: &str) {
    workplace.pipe(&format!("cat > {title}.html"), page.as_bytes());
    session.keyboard().press("ctrl+l").await.unwrap();
    session.keyboard().type_text(workplace.run(&format!("echo file://$PWD/{title}.html"))).await.unwrap();
    workplace.await_title(title);
}
