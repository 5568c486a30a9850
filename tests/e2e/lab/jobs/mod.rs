//! Twenty jobs in other people's programs. Each is one script for hosts with and without the agent, with no coordinate
//! and no sleep, and is judged by what its program saves.

mod accounting;
mod browser;
mod database;
mod office;
mod wine;

use rdp_automation::ui::{ElementTable, Role, TargetLocator};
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

    /// Panics if a job has failed.
    async fn job(&self, name: &str, job: impl Future<Output = Result<()>>) {
        let started = std::time::Instant::now();
        job.await.unwrap_or_else(|error| panic!("{name}, round {}: {error}", self.number));
        println!("{name}, round {}: {:.1?}", self.number, started.elapsed());
    }
}

impl Drop for Round<'_> {
    /// Leaves a picture of the screen after a failure.
    fn drop(&mut self) {
        if std::thread::panicking() {
            let file =
                format!("{}/{}.png", env!("CARGO_TARGET_TMPDIR"), std::thread::current().name().unwrap_or("job"));
            self.desktop.screen().save(&file).unwrap();
            eprintln!("The screen is in {file}");
        }
    }
}

async fn set(check_box: TargetLocator, is_on: bool) -> Result<()> {
    if is_on { check_box.check().await } else { check_box.uncheck().await }.map(drop)
}

/// Panics unless the table is complete and has these rows under these headings. The agent also gives hidden columns.
#[track_caller]
fn assert_table(table: &ElementTable, headings: &[&str], wanted: &[Vec<String>]) {
    let hidden = table.headers.iter().take_while(|heading| *heading == "_rowid_").count();
    assert_eq!(table.headers[hidden..], *headings);
    let rows = table.rows.iter().map(|row| &row[hidden..]);
    let differing =
        rows.zip(wanted).enumerate().filter(|(_, (read, wanted))| read != wanted).take(5).collect::<Vec<_>>();
    assert!(differing.is_empty(), "{differing:?} {:?}", table.gap);
    assert_eq!((table.rows.len(), table.complete), (wanted.len(), true), "{:?} {:?}", table.gap, table.rows.last());
}

#[derive(Clone, Copy)]
enum Machine {
    Idle,
    Busy,
    Stalling,
}

impl Machine {
    fn begin(self, desktop: &Desktop) {
        match self {
            Self::Idle => {}
            Self::Busy => desktop.keep_cores_busy(),
            Self::Stalling => desktop.keep_stalling(),
        }
    }
}

#[derive(Clone, Copy)]
struct Setting {
    has_agent: bool,
    machine: Machine,
    rounds: usize,
}

async fn work_in(program: Program, setting: Setting) {
    let (workplace, session) = Workplace::for_jobs(program, setting.has_agent).await;
    setting.machine.begin(&workplace);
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
    ($($name:ident: $has_agent:literal, $machine:ident, $rounds:literal;)*) => {$(
        mod $name {
            use crate::lab::jobs::*;

            const SETTING: Setting = Setting { has_agent: $has_agent, machine: Machine::$machine, rounds: $rounds };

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
    by_pixels: false, Idle, 1;
    with_the_agent: true, Idle, 1;
    by_pixels_on_a_stalling_machine: false, Stalling, 3;
    with_the_agent_on_a_stalling_machine: true, Stalling, 3;
}

mod ten_rounds {
    in_each_program! {
        by_pixels: false, Idle, 10;
        with_the_agent: true, Idle, 10;
        by_pixels_on_busy_cores: false, Busy, 10;
        with_the_agent_on_busy_cores: true, Busy, 10;
    }
}
