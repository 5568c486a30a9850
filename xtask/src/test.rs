//! `cargo xtask test`.

use std::process::Command;

use crate::lab::{self, Lab};
use crate::shell::{EVERYTHING, Result, announce, build, cargo, run};
use crate::{agents, installs, tools};

const OCRS_DETECTION: &str = "RDP_TEST_OCRS_DETECTION";
const OCRS_RECOGNITION: &str = "RDP_TEST_OCRS_RECOGNITION";

/// Tests that this machine cannot run.
struct Omissions {
    is_strict: bool,
    filters: Vec<&'static str>,
    reasons: Vec<String>,
}

impl Omissions {
    /// The prepared thing, or `None` after noting that the tests which match the filters are left out.
    fn unless<T>(&mut self, prepared: Result<T>, tests: &str, filters: &[&'static str]) -> Result<Option<T>> {
        match prepared {
            Ok(thing) => Ok(Some(thing)),
            Err(why) if self.is_strict => Err(format!("{tests} cannot run, which --strict forbids: {why}")),
            Err(why) => {
                self.note(tests, &why, filters);
                Ok(None)
            }
        }
    }

    fn note(&mut self, tests: &str, why: &str, filters: &[&'static str]) {
        self.filters.extend(filters);
        self.reasons.push(format!("{tests}: {why}"));
    }
}

/// The one place where tests leave this machine, and only for the host that the user has named.
fn on_host(filters: &[&String]) -> Result<()> {
    if std::env::var_os("RDP_HOST").is_none_or(|host| host.is_empty()) {
        return Err("--host needs RDP_HOST, RDP_USERNAME and RDP_PASSWORD".to_owned());
    }
    agents::for_wine()?;
    let mut tests = Command::new(build()?);
    tests.env("RDP_MODELS_DIR", tools::models()?).env("RDP_AGENT_DIR", agents::folder_for_tests());
    announce("End-to-end tests against the host");
    run(tests.args(["--ignored", "--test-threads=1"]).args(filters).args(filters.is_empty().then_some("::on_host")))
}

pub fn test(arguments: &[String]) -> Result<()> {
    let has = |flag: &str| arguments.iter().any(|argument| argument == flag);
    let is_a_filter = |argument: &&String| !matches!(argument.as_str(), "--strict" | "--long" | "--host");
    let filters = arguments.iter().filter(is_a_filter).collect::<Vec<_>>();
    if has("--host") {
        return on_host(&filters);
    }
    let mut omissions = Omissions { is_strict: has("--strict"), filters: Vec::new(), reasons: Vec::new() };

    let lab = omissions.unless(Lab::prepare(lab::CURRENT), "the tests against real servers", &["lab::"])?;
    let python = omissions.unless(
        tools::python(),
        "the Python tests and the OCR scores",
        &["python", "in_a_browser", "ocr::accuracy"],
    )?;
    let program = build()?;
    let needs_models = [
        "ocr::",
        "net::tests",
        "::text::",
        "::locating::",
        "::reading::",
        "::languages::",
        "login_screen",
        "by_reading",
        "::models::job::",
    ];
    let models = omissions.unless(tools::models(), "the tests that read text", &needs_models)?;
    let ocrs = omissions.unless(tools::named_file(OCRS_DETECTION), "the tests of the ocrs engine", &["::ocrs_"])?;
    // These weights are not to be had everywhere, so not even --strict asks for them. The docs call that part untested.
    let ocrs_recognition = tools::named_file(OCRS_RECOGNITION)
        .inspect_err(|why| omissions.note("ocrs's recognition", why, &["ocrs_recognition"]))
        .ok();
    let mut agent_folder = None;
    if lab.is_some() {
        agent_folder = Some(agents::linux(&agents::folder_for_tests()).map(|_| agents::folder_for_tests())?);
        omissions.unless(agents::for_wine(), "the tests of the Windows agent", &["::wine"])?;
        omissions.unless(tools::chromium(), "the tests of the pages", &["in_a_browser"])?;
        omissions.unless(tools::pwsh(), "the tests of PowerShell", &["::powershell::"])?;
    }
    let names_long = filters.iter().any(|filter| filter.starts_with("long_"));
    let wants_packages = filters.is_empty()
        || names_long
        || filters.iter().any(|filter| filter.contains("languages") || filter.contains("packaged_"));
    let packages = match lab.is_some() && wants_packages {
        true => omissions.unless(installs::from_packages("debug"), "the tests of the packages", &["::packaged_"])?,
        false => {
            omissions.filters.push("::packaged_");
            None
        }
    };
    let is_long = has("--long") && lab.is_some();
    let installs = is_long.then(installs::from_git).transpose()?;
    let ray = (is_long || names_long).then(tools::ray_python).transpose()?;

    let paths = [
        ("RDP_MODELS_DIR", &models),
        ("RDP_AGENT_DIR", &agent_folder),
        ("RDP_TEST_PYTHON", &python),
        ("RDP_TEST_RAY_PYTHON", &ray),
        ("RDP_TEST_PACKAGES", &packages),
        ("RDP_TEST_GIT_INSTALLS", &installs),
        (OCRS_DETECTION, &ocrs),
        (OCRS_RECOGNITION, &ocrs_recognition),
    ];
    let prepared = |mut tests: Command, skipped: &[&str]| {
        tests.envs(paths.into_iter().filter_map(|(name, path)| Some((name, path.as_ref()?))));
        tests.args(&filters).args(omissions.filters.iter().chain(skipped).flat_map(|filter| ["--skip", filter]));
        tests
    };
    if filters.is_empty() {
        announce("Unit and documentation tests");
        let mut units = cargo();
        units.arg("test").args(EVERYTHING).args(["--lib", "--bins", "--"]);
        run(&mut prepared(units, &[]))?;
        run(cargo().arg("test").args(EVERYTHING).arg("--doc"))?;
    }

    let end_to_end = |skipped: &[&str]| prepared(Command::new(&program), skipped);
    announce("End-to-end tests");
    match &lab {
        Some(lab) => lab.run(&mut end_to_end(match (is_long, names_long) {
            (true, _) => &[],
            (_, true) => &["installed_"],
            _ => &["installed_", "::long_"],
        }))?,
        None => run(&mut end_to_end(&[]))?,
    }
    if is_long {
        let older = Lab::prepare(lab::OLDER)?;
        announce("End-to-end tests against xrdp 0.9 and FreeRDP 2");
        older.run(&mut end_to_end(&[
            "scripted::",
            "ocr::",
            "installed_",
            "::long_",
            "::wine",
            "::powershell::",
            "::current_servers::",
            "lossy_codec",
            "::newer_toolkit",
            // docs/verified.md, notes 12 and 14.
            "it_is_relaunched_only",
            "drives_channels_the_clipboard_and_the_agent_come_back",
            "::languages::",
            "::cli::",
            "::models::",
            "::viewer::",
            "::rounds::",
            "::tracing::",
            "soak",
            "parsers::",
        ]))?;
    }
    omissions.reasons.iter().for_each(|reason| eprintln!("Left out {reason}"));
    Ok(())
}
