//! `cargo xtask test`.

use std::path::{Path, PathBuf};
use std::process::Command;

use crate::lab::{self, Lab};
use crate::shell::{EVERYTHING, Result, announce, build, cargo, run};
use crate::tiers::{self, NEEDS, Need, Test, Tier};
use crate::{agents, cross, installs, shipped, tools};

const OCRS_DETECTION: &str = "RDP_TEST_OCRS_DETECTION";
const OCRS_RECOGNITION: &str = "RDP_TEST_OCRS_RECOGNITION";
const RECORDINGS: &str = "RDP_TEST_RECORDINGS";
/// The tests mostly wait for their desktops, so more of them run at once than there are cores.
const TESTS_PER_CORE: usize = 2;

/// What has been made ready for the tests.
#[derive(Default)]
struct Prepared {
    lab: Option<Lab>,
    variables: Vec<(&'static str, PathBuf)>,
}

impl Prepared {
    fn prepare(&mut self, need: Need) -> Result<()> {
        let variable = match need {
            Need::Lab => {
                self.lab = Some(Lab::prepare(lab::CURRENT)?);
                agents::linux(&agents::folder_for_tests())?;
                ("RDP_AGENT_DIR", agents::folder_for_tests())
            }
            Need::Models => ("RDP_MODELS_DIR", tools::models()?),
            Need::Python => ("RDP_TEST_PYTHON", tools::python()?),
            Need::Chromium => return tools::chromium(),
            Need::Wine => return agents::for_wine(),
            Need::Pwsh => return tools::pwsh().map(drop),
            Need::WindowsJava => return tools::windows_java().map(drop),
            Need::Packages => ("RDP_TEST_PACKAGES", installs::from_packages("debug")?),
            Need::GitInstalls => ("RDP_TEST_GIT_INSTALLS", installs::from_git()?),
            Need::WindowsPackages => return shipped::for_windows(),
            Need::OldLinuxPackages => ("RDP_TEST_OLD_LINUX", shipped::for_old_linux()?),
            Need::Ray => ("RDP_TEST_RAY_PYTHON", tools::ray_python()?),
            Need::OcrsDetection => (OCRS_DETECTION, tools::named_file(OCRS_DETECTION)?),
            Need::Recordings => (RECORDINGS, tools::named_file(RECORDINGS)?),
            Need::OcrsRecognition => (OCRS_RECOGNITION, tools::named_file(OCRS_RECOGNITION)?),
        };
        self.variables.push(variable);
        Ok(())
    }

    /// Tests that keep the cores busy would starve those beside them, so they come last, and fewer at a time.
    fn run_end_to_end(&self, program: &Path, lab: Option<&Lab>, tests: &[&Test]) -> Result<()> {
        let (busy, others) = tests.iter().partition::<Vec<&Test>, _>(|test| test.keeps_cores_busy);
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        let mut outcomes = Vec::new();
        for (tests, threads) in [(others, cores * TESTS_PER_CORE), (busy, cores)] {
            if tests.is_empty() {
                continue;
            }
            let mut command = Command::new(program);
            command.envs(self.variables.iter().cloned());
            if std::env::var_os("RUST_TEST_THREADS").is_none() {
                command.arg(format!("--test-threads={threads}"));
            }
            command.arg("--exact").args(tests.iter().map(|test| &test.name));
            outcomes.push(match lab {
                Some(lab) => lab.run(&mut command),
                None => run(&mut command),
            });
        }
        outcomes.into_iter().collect()
    }

    fn run_units(&self) -> Result<()> {
        announce("Unit and documentation tests");
        let mut units = cargo();
        units.arg("test").args(EVERYTHING).args(["--lib", "--bins", "--"]).envs(self.variables.iter().cloned());
        // The few that need the OCR models are marked as ignored.
        if self.variables.iter().any(|(name, _)| *name == "RDP_MODELS_DIR") {
            units.arg("--include-ignored");
        }
        run(&mut units)?;
        run(cargo().arg("test").args(EVERYTHING).arg("--doc"))?;
        run(cargo().args(["test", "--locked", "--package", "xtask"]))
    }
}

/// Whether the caller has said that this machine lacks some files of other people's. No tool or lab can be excused.
fn is_excused(name: &str, need: Need) -> bool {
    let named = std::env::var("RDP_TEST_WITHOUT").unwrap_or_default();
    matches!(need, Need::Recordings | Need::OcrsDetection) && named.split_whitespace().any(|given| given == name)
}

/// OCR has code of its own for that processor.
fn on_arm() -> Result<()> {
    announce("Unit tests of OCR on an emulated ARM processor");
    run(cross::cargo_for_arm("test")?.args(["--locked", "--package", "rdp-ocr", "--lib"]))
}

/// The one place where tests leave this machine, and only for the host that the user has named.
fn on_host(program: &Path, tests: &[Test]) -> Result<()> {
    if std::env::var_os("RDP_HOST").is_none_or(|host| host.is_empty()) {
        return Err("--host needs RDP_HOST, RDP_USERNAME and RDP_PASSWORD".to_owned());
    }
    agents::for_wine()?;
    let mut command = Command::new(program);
    command.env("RDP_MODELS_DIR", tools::models()?).env("RDP_AGENT_DIR", agents::folder_for_tests());
    announce("End-to-end tests against the host");
    run(command.args(["--ignored", "--test-threads=1", "--exact"]).args(tests.iter().map(|test| &test.name)))
}

pub fn test(arguments: &[String]) -> Result<()> {
    let has = |flag: &str| arguments.iter().any(|argument| argument == flag);
    let is_a_filter = |argument: &&String| !matches!(argument.as_str(), "--strict" | "--long" | "--older" | "--host");
    let filters = arguments.iter().filter(is_a_filter).collect::<Vec<_>>();
    let is_in_tier = |test: &Test| match test.tier {
        _ if has("--older") => test.runs_on_older_servers && test.tier != Tier::Host,
        Tier::Quick => !has("--host"),
        Tier::Long => has("--long") && !has("--host"),
        Tier::Host => has("--host"),
    };
    let is_asked_for = |test: &Test| filters.is_empty() || filters.iter().any(|filter| test.name.contains(*filter));

    if has("--arm") {
        return on_arm();
    }
    let program = build()?;
    let mut tests = tiers::tests_of(&program)?;
    tests.retain(|test| is_in_tier(test) && is_asked_for(test));
    if tests.is_empty() {
        return Err("no test matches. Those of the long run also need --long".to_owned());
    }
    if has("--host") {
        return on_host(&program, &tests);
    }

    let mut prepared = Prepared::default();
    let mut omissions = Vec::new();
    for (name, need) in NEEDS {
        let count = tests.iter().filter(|test| test.needs.contains(&need)).count();
        if count == 0 {
            continue;
        }
        match prepared.prepare(need) {
            Ok(()) => {}
            // These weights are not to be had everywhere, so not even --strict asks for them. The docs call them untested.
            Err(why) if has("--strict") && need != Need::OcrsRecognition && !is_excused(name, need) => {
                return Err(format!("{count} tests need {name}, and --strict forbids leaving them out: {why}"));
            }
            Err(why) => {
                tests.retain(|test| !test.needs.contains(&need));
                omissions.push(format!("Left out {count} that need {name}: {why}"));
            }
        }
    }

    // Each part runs even if an earlier one has failed, since the long run takes too long to repeat for every fault.
    let mut outcomes = Vec::new();
    if filters.is_empty() && !has("--older") {
        outcomes.push(prepared.run_units());
        if has("--long") {
            outcomes.push(on_arm());
        }
    }
    if !tests.is_empty() && !has("--older") {
        announce("End-to-end tests");
        outcomes.push(prepared.run_end_to_end(&program, prepared.lab.as_ref(), &tests.iter().collect::<Vec<_>>()));
    }
    let for_older = tests.iter().filter(|test| test.runs_on_older_servers).collect::<Vec<_>>();
    if (has("--long") || has("--older")) && !for_older.is_empty() {
        let older = Lab::prepare(lab::OLDER)?;
        announce("End-to-end tests against xrdp 0.9 and FreeRDP 2");
        outcomes.push(prepared.run_end_to_end(&program, Some(&older), &for_older));
    }
    for omission in omissions {
        eprintln!("{omission}");
    }
    outcomes.into_iter().collect()
}
