//! Twenty jobs in other people's programs. Each is one script for hosts with and without the agent, with no coordinate
//! and no sleep, and is judged by what its program saves.

mod accounting;
mod browser;
mod database;
mod office;
mod wine;

use rdp_automation::ui::{Role, TargetLocator};
use rdp_automation::{Result, Session};
use rdp_tests::{Desktop, Program, Workplace};

struct Round<'a> {
    session: &'a Session,
    desktop: &'a Desktop,
    number: usize,
}

/// A dialog, in which every search stays.
struct Dialog<'a> {
    session: &'a Session,
    window: TargetLocator,
}

impl Dialog<'_> {
    fn target(&self, text: &str) -> TargetLocator {
        self.session.target(text).within(&self.window)
    }

    async fn finish(&self, button: &str) -> Result<()> {
        self.target(button).click().await?;
        self.window.wait_until_gone().await
    }
}

impl Round<'_> {
    fn target(&self, text: &str) -> TargetLocator {
        self.session.target(text)
    }

    fn dialog(&self, title: &str) -> Dialog<'_> {
        Dialog { session: self.session, window: self.target(title).role(Role::Window) }
    }

    async fn menu(&self, entries: &[&str]) -> Result<()> {
        for entry in entries {
            self.target(entry).click().await?;
        }
        Ok(())
    }

    /// Each round asks for something other than the one before it.
    fn one_of<T: Copy>(&self, choices: &[T]) -> T {
        choices[self.number % choices.len()]
    }

    fn company(&self) -> String {
        format!("Müller & Söhne {}", self.number + 1)
    }

    fn invoices(&self) -> Vec<Vec<String>> {
        serde_json::from_str(&self.desktop.run("python3 /opt/lab/workplace/invoices.py")).unwrap()
    }

    /// Panics if a job has failed, and leaves a picture of the screen.
    async fn job(&self, name: &str, job: impl Future<Output = Result<()>>) {
        let started = std::time::Instant::now();
        let Err(error) = job.await else { return println!("{name}, round {}: {:.1?}", self.number, started.elapsed()) };
        let picture = format!("{}/{name}.png", env!("CARGO_TARGET_TMPDIR"));
        self.session.screenshot().path(&*picture).await.unwrap();
        panic!("{name}, round {}: {error}\nThe screen is in {picture}", self.number);
    }
}

async fn set(check_box: TargetLocator, is_on: bool) -> Result<()> {
    if is_on { check_box.check().await } else { check_box.uncheck().await }.map(drop)
}

/// Panics unless the rows are the same, and says which differ.
#[track_caller]
fn assert_same_rows(read: &[Vec<String>], wanted: &[Vec<String>]) {
    let differing = read.iter().zip(wanted).enumerate().filter(|(_, (read, wanted))| read != wanted).take(5).collect::<Vec<_>>();
    assert!(read.len() == wanted.len() && differing.is_empty(), "{} of {} rows: {differing:?}", read.len(), wanted.len());
}

#[derive(Clone, Copy)]
struct Setting {
    has_agent: bool,
    is_busy: bool,
    rounds: usize,
}

async fn work_in(program: Program, setting: Setting) {
    let (workplace, session) = Workplace::for_jobs(program, setting.has_agent).await;
    if setting.is_busy {
        workplace.keep_cores_busy();
    }
    for number in 0..setting.rounds {
        let round = Round { session: &session, desktop: &workplace, number };
        match program {
            Program::Calc => office::in_calc(&round, &workplace).await,
            Program::Writer => office::in_writer(&round, &workplace).await,
            Program::Firefox => browser::in_firefox(&round, &workplace).await,
            Program::Sqlitebrowser => database::in_sqlitebrowser(&round, &workplace).await,
            _ => accounting::in_gnucash(&round, &workplace).await,
        }
    }
}

macro_rules! in_each_program {
    ($($name:ident: $has_agent:literal, $is_busy:literal, $rounds:literal;)*) => {$(
        mod $name {
            use crate::lab::jobs::*;

            const SETTING: Setting = Setting { has_agent: $has_agent, is_busy: $is_busy, rounds: $rounds };

            tests! {
                async fn calc() { work_in(Program::Calc, SETTING).await; }
                async fn writer() { work_in(Program::Writer, SETTING).await; }
                async fn firefox() { work_in(Program::Firefox, SETTING).await; }
                async fn sqlitebrowser() { work_in(Program::Sqlitebrowser, SETTING).await; }
                async fn gnucash() { work_in(Program::Gnucash, SETTING).await; }
                async fn wine() { crate::lab::jobs::wine::work(SETTING).await; }
            }
        }
    )*};
}

in_each_program! {
    by_pixels: false, false, 1;
    with_the_agent: true, false, 1;
}

mod ten_rounds {
    in_each_program! {
        by_pixels: false, false, 10;
        with_the_agent: true, false, 10;
        by_pixels_on_busy_cores: false, true, 10;
        with_the_agent_on_busy_cores: true, true, 10;
    }
}
