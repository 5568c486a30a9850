//! `rdpctl job run`: a model works through a list of actions on each of some hosts.

mod coordinates;
mod dialect;
mod file;
mod model;
mod prompt;
mod turns;

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use clap::ArgMatches;
use parking_lot::Mutex;
use rdp_automation::Session;
use rdp_automation::computer::Act;
use rdp_automation::{Readers, write_whole};
use serde::Serialize;
use serde_json::{Value, json};
use tokio::sync::Semaphore;
use tokio::task::JoinSet;

use self::coordinates::Coordinates;
pub use self::file::Job;
use self::file::{Task, named_host};
use self::model::Model;
use self::turns::{Attempt, Verdict};
use crate::failure::{Failure, Result};
use crate::grammar::{duration, many, one};
use crate::hosts::{Host, Hosts, typed};
use crate::output::{Printer, escaped};
use crate::{desk, environment};

const TRANSCRIPT_VERSION: u32 = 1;

/// How every action is attempted.
pub struct Plan {
    model: Model,
    view: Act,
    max_steps: u32,
    coordinates: Coordinates,
    sends_images: bool,
    runs_commands: bool,
    allows_session_keys: bool,
    records: bool,
}

/// One action on one host, as the summary and the transcript have it.
#[derive(Clone, Serialize)]
struct Record {
    host: String,
    action: String,
    verdict: Verdict,
    report: String,
    steps: Vec<Value>,
}

struct Runner {
    plan: Plan,
    actions: Vec<Task>,
    printer: Printer,
    transcript: Option<PathBuf>,
    /// Where the first verified run is saved as a script, until one has been.
    script: Mutex<Option<PathBuf>>,
    /// For each host, one for each action.
    records: Mutex<Vec<Record>>,
    sessions: Mutex<Vec<Session>>,
    /// Limits how many hosts are worked on at once.
    slots: Semaphore,
}

/// Where an attempt reports its steps.
#[derive(Clone, Copy)]
pub struct Progress<'a> {
    runner: &'a Runner,
    host: &'a str,
    index: usize,
}

impl Progress<'_> {
    fn step(self, session: &Session, mut step: Value) {
        session.redactor().json(&mut step);
        let [screen, result] = ["screen", "result"].map(|name| escaped(step[name].as_str().unwrap_or_default()));
        let seconds = step["seconds"].as_f64().unwrap_or_default();
        let action = escaped(&step["action"].to_string());
        self.runner.printer.print_unless_json(&format!(
            "[{} {}] ({seconds:.1}s) {action}\n      screen: {screen}\n      -> {result}\n",
            escaped(self.host),
            step["step"]
        ));
        self.update(|record| record.steps.push(step));
    }

    fn conclude(self, verdict: Verdict, report: String) {
        self.update(|record| {
            record.verdict = verdict;
            record.report = report;
        });
    }

    fn update(self, change: impl FnOnce(&mut Record)) {
        change(&mut self.runner.records.lock()[self.index]);
        if let Err(failure) = self.runner.save() {
            eprintln!("warning: {failure}");
        }
    }
}

fn number<T: std::str::FromStr>(matches: &ArgMatches, flag: &str) -> Result<Option<T>> {
    one(matches, flag)
        .map(|text| text.parse().map_err(|_| Failure::invalid(format!("--{flag}: {text:?} is not a number in range"))))
        .transpose()
}

impl Plan {
    fn new(job: &Job, matches: &ArgMatches) -> Result<Self> {
        let settings = &job.settings;
        let given = |flag| one(matches, flag).map(str::to_owned);
        let name = given("model").or(settings.model.clone()).unwrap_or("qwen2.5vl:7b".to_owned());
        let base_url = given("base-url")
            .or(settings.base_url.clone())
            .or(environment::variable("MODEL_URL"))
            .unwrap_or("http://127.0.0.1:11434/v1".to_owned());
        let timeout = duration(one(matches, "model-timeout").unwrap_or("5m"), None)
            .map_err(|failure| failure.within("--model-timeout"))?;
        let coordinates = given("coordinates").map(|name| typed(name.into())).transpose();
        let coordinates = coordinates.map_err(|failure| failure.within("--coordinates"))?;
        let coordinates = coordinates.or(settings.coordinates).unwrap_or(Coordinates::of_model(&name));
        let scale = number(matches, "scale")?.or(settings.screenshot_scale).unwrap_or(coordinates.usual_scale());
        let grid = number(matches, "grid")?.or(settings.grid).unwrap_or(coordinates.usual_grid());
        let max_steps = number(matches, "max-steps")?.or(settings.max_steps).unwrap_or(20);
        let context = number(matches, "num-ctx")?.or(settings.num_ctx).unwrap_or(8192);
        if !(0.05..=1.0).contains(&scale)
            || (1..10).contains(&grid)
            || !(1..=1000).contains(&max_steps)
            || context < 1024
        {
            return Err(Failure::invalid(
                "the scale is 0.05 to 1, the grid 0 or from 10, the steps 1 to 1,000, and the context from 1,024",
            ));
        }
        Ok(Self {
            model: Model::new(name, &base_url, Duration::from_secs_f64(timeout.min(86_400.0)), context as usize)?,
            view: Act::default()
                .scale(scale)
                .max_width(1920)
                .max_height(1200)
                .grid(Some(grid).filter(|grid| *grid > 0))
                .marks(!matches.get_flag("no-marks")),
            max_steps,
            coordinates,
            sends_images: !matches.get_flag("no-images"),
            runs_commands: matches.get_flag("allow-commands") || settings.allow_remote_run == Some(true),
            allows_session_keys: matches.get_flag("allow-session-keys"),
            records: one(matches, "save-script").is_some(),
        })
    }
}

/// The file's job, with `--host` and `--goal` in place of its hosts and actions.
fn chosen_job(matches: &ArgMatches) -> Result<Job> {
    let known = Hosts::load(one(matches, "hosts-file"))?.named;
    let config = one(matches, "config");
    let mut job = match one(matches, "file").or(one(matches, "job")) {
        Some(path) => Job::load(path, config, &known)?,
        None => Job::configured(config, Default::default())?,
    };
    let names = BTreeSet::from_iter(many(matches, "host"));
    if !names.is_empty() {
        let known = known.into_iter().chain(job.hosts).collect();
        job.hosts = names.into_iter().map(|name| named_host(name, &known)).collect();
        job.apply_defaults();
    }
    if let Some(goal) = one(matches, "goal") {
        job.actions = vec![Task { expect: one(matches, "expect").map(str::to_owned), ..Task::plain(goal) }];
    }
    if !matches.get_flag("selftest") && (job.hosts.is_empty() || job.actions.is_empty()) {
        return Err(
            Failure::invalid("a job needs a host and an action").with_hint("Give a job file, or --host and --goal")
        );
    }
    check_secrets(&job)?;
    Ok(job)
}

/// Every host must have every secret that an action lists. The login needs no entry.
fn check_secrets(job: &Job) -> Result<()> {
    for secret in job.actions.iter().flat_map(|action| &action.secrets) {
        let is_login = secret.split('.').next() == Some(desk::LOGIN);
        for (name, host) in &job.hosts {
            if !is_login && !host.secrets.contains_key(secret) {
                return Err(Failure::invalid(format!("an action lists a secret that {name} does not have"))
                    .with_hint("Name it in that host's secrets"));
            }
        }
    }
    Ok(())
}

pub async fn run(matches: &ArgMatches, printer: Printer) -> Result<Value> {
    let job = chosen_job(matches)?;
    let plan = Plan::new(&job, matches)?;
    let is_selftest = matches.get_flag("selftest");
    // The self-test's one action is to connect and look.
    let actions = if is_selftest {
        vec![Task { secrets: Vec::new(), ..Task::plain("connect, and read the screen") }]
    } else {
        job.actions
    };
    let script = desk::script_file(matches)?.filter(|_| !is_selftest);
    if script.is_some() && actions.iter().any(|action| action.expect.is_none()) {
        return Err(Failure::invalid("only a verified run is saved as a script, so each action needs an expect"));
    }
    let mut records = Vec::new();
    for (name, _) in &job.hosts {
        for action in &actions {
            records.push(Record {
                host: name.clone(),
                action: action.goal.clone(),
                verdict: Verdict::Skipped,
                report: String::new(),
                steps: Vec::new(),
            });
        }
    }
    let runner = Arc::new(Runner {
        records: Mutex::new(records),
        transcript: one(matches, "transcript").map(environment::absolute).transpose()?,
        script: Mutex::new(script),
        slots: Semaphore::new(number::<u16>(matches, "parallel")?.unwrap_or(4).max(1).into()),
        sessions: Mutex::default(),
        plan,
        actions,
        printer,
    });
    runner.save()?;
    if is_selftest {
        printer.print_unless_json(&format!("{}\n", runner.plan.model.check().await?));
    }

    let keeps_going = matches.get_flag("keep-going");
    let mut hosts = JoinSet::new();
    for (position, (name, host)) in job.hosts.into_iter().enumerate() {
        let runner = runner.clone();
        hosts.spawn(async move { runner.run_host(position, &name, &host, is_selftest, keeps_going).await });
    }
    let is_interrupted = tokio::select! {
        () = async { while hosts.join_next().await.is_some() {} } => false,
        () = desk::interrupted() => true,
    };
    hosts.shutdown().await;
    let open = runner.sessions.lock().split_off(0);
    desk::close_all(open).await;
    runner.summary(is_interrupted)
}

impl Runner {
    async fn run_host(&self, position: usize, name: &str, host: &Host, is_selftest: bool, keeps_going: bool) {
        let _slot = self.slots.acquire().await;
        let progress =
            |action: usize| Progress { runner: self, host: name, index: position * self.actions.len() + action };
        progress(0).conclude(Verdict::Failed, "it was interrupted".to_owned());
        let secrets = self.actions.iter().flat_map(|action| action.secrets.clone()).collect::<Vec<_>>();
        let session = match desk::connect(host, &secrets, self.plan.allows_session_keys).await {
            Ok(session) => session,
            Err(failure) => return progress(0).conclude(Verdict::Failed, failure.to_string()),
        };
        self.sessions.lock().push(session.clone());
        let mut is_worth_saving = self.script.lock().is_some();
        if is_worth_saving && let Err(error) = session.record().start().await {
            session.close().await;
            return progress(0).conclude(Verdict::Failed, error.to_string());
        }
        for (index, action) in self.actions.iter().enumerate() {
            // This verdict stays in the record if the task is cancelled before the action ends.
            progress(index).conclude(Verdict::Failed, "it was interrupted".to_owned());
            progress(index).update(|record| record.action = session.redactor().text(&record.action));
            let outcome = if is_selftest {
                let seen = desk::look_after_acting(&session, &self.plan.view).await;
                seen.map(|seen| (Verdict::Verified, format!("{} items are on the screen", seen.marks.len())))
            } else {
                let attempt = Attempt { plan: &self.plan, session: &session, action, progress: progress(index) };
                attempt.run().await
            };
            let (verdict, report) = outcome.unwrap_or_else(|failure| (Verdict::Failed, failure.to_string()));
            progress(index).conclude(verdict, session.redactor().text(&report));
            is_worth_saving &= verdict == Verdict::Verified;
            // Later actions were written for the screen that this one should have left.
            if verdict == Verdict::Failed && !keeps_going {
                break;
            }
        }
        let script = self.script.lock().take_if(|_| is_worth_saving);
        if let Some(path) = script {
            desk::save_script(&session, &path).await;
        }
        session.close().await;
        self.sessions.lock().retain(|open| {
            open.info().disconnect.is_none_or(|ending| ending.reason != rdp_automation::DisconnectReason::Closed)
        });
    }

    /// It is replaced whole after each step, so that it is complete whenever the run ends.
    fn save(&self) -> Result<()> {
        let Some(path) = &self.transcript else { return Ok(()) };
        let records = self.records.lock();
        let transcript = json!({ "version": TRANSCRIPT_VERSION, "model": self.plan.model.name, "results": *records });
        let written = write_whole(path, format!("{transcript:#}\n").as_bytes(), Readers::Owner);
        written.map_err(|cause| Failure::file("write", path, cause))
    }

    fn summary(&self, is_interrupted: bool) -> Result<Value> {
        let records = self.records.lock();
        let count = |verdict| records.iter().filter(|record| record.verdict == verdict).count();
        let verified = count(Verdict::Verified);
        let claimed = count(Verdict::Claimed);
        let failed = count(Verdict::Failed);
        let skipped = count(Verdict::Skipped);
        let line = |record: &Record| {
            let verdict = json!(record.verdict).as_str().unwrap_or_default().to_uppercase();
            let Record { host, action, steps, report, .. } = record;
            let text = format!("{host}  {action}  ({} steps) {report}", steps.len());
            format!("  [{verdict:<8}] {}\n", escaped(&text))
        };
        let tally = format!("{verified} verified, {claimed} only claimed, {failed} failed, {skipped} skipped");
        let lines = records.iter().map(line).collect::<String>();
        self.printer.print_unless_json(&format!("\nSUMMARY\n{lines}  {tally}\n"));
        if failed + skipped == 0 && !is_interrupted {
            return Ok(json!({ "verified": verified, "claimed": claimed, "results": *records }));
        }
        let failure = Failure::new(if is_interrupted { "cancelled" } else { "job_failed" }, tally)
            .with_detail("results", &*records);
        Err(if records.iter().any(|record| !record.steps.is_empty()) { failure.uncertain() } else { failure })
    }
}
