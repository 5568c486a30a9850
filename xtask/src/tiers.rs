//! `tests/tiers.txt`, which says when each end-to-end test runs and what it needs.

use std::path::Path;
use std::process::Command;

use crate::shell::{Result, output, root};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Tier {
    Quick,
    Long,
    Host,
}

/// Something that has to be prepared, and that not every machine has.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Need {
    Lab,
    Models,
    Python,
    Chromium,
    Wine,
    Pwsh,
    WindowsJava,
    Packages,
    GitInstalls,
    WindowsPackages,
    OldLinuxPackages,
    Ray,
    OcrsDetection,
    OcrsRecognition,
    Recordings,
}

/// In the order in which they are prepared.
pub const NEEDS: [(&str, Need); 15] = [
    ("lab", Need::Lab),
    ("python", Need::Python),
    ("models", Need::Models),
    ("ocrs-detection", Need::OcrsDetection),
    ("ocrs-recognition", Need::OcrsRecognition),
    ("recordings", Need::Recordings),
    ("chromium", Need::Chromium),
    ("wine", Need::Wine),
    ("pwsh", Need::Pwsh),
    ("windows-java", Need::WindowsJava),
    ("packages", Need::Packages),
    ("git-installs", Need::GitInstalls),
    ("windows-packages", Need::WindowsPackages),
    ("old-linux-packages", Need::OldLinuxPackages),
    ("ray", Need::Ray),
];

#[derive(Clone, Debug)]
pub struct Test {
    pub name: String,
    pub tier: Tier,
    pub runs_on_older_servers: bool,
    pub keeps_cores_busy: bool,
    pub needs: Vec<Need>,
}

/// Every test of the program.
pub fn tests_of(program: &Path) -> Result<Vec<Test>> {
    let listed = output(Command::new(program).args(["--list", "--format", "terse"]))?;
    let names = listed.lines().filter_map(|line| line.strip_suffix(": test")).collect::<Vec<_>>();
    let table = std::fs::read_to_string(root().join("tests/tiers.txt")).map_err(|cause| cause.to_string());
    // The lab's tests are compiled only on Linux.
    table
        .and_then(|table| classify(&table, &names, cfg!(target_os = "linux")))
        .map_err(|why| format!("tests/tiers.txt: {why}"))
}

fn classify(table: &str, names: &[&str], has_every_test: bool) -> Result<Vec<Test>> {
    let lines = table.lines().filter(|line| !line.starts_with('#'));
    let rules = lines.filter_map(|line| line.split_once(' ')).collect::<Vec<_>>();
    let is_stale = |(pattern, _): &&(&str, &str)| !names.iter().any(|name| covers(pattern, name));
    if has_every_test && let Some((pattern, _)) = rules.iter().find(is_stale) {
        return Err(format!("{pattern} covers no test"));
    }
    let test = |name: &&str| {
        let own_rules = rules.iter().filter(|(pattern, _)| covers(pattern, name));
        with_tags(name, own_rules.flat_map(|(_, tags)| tags.split_whitespace()))
    };
    names.iter().map(test).collect()
}

fn with_tags<'a>(name: &str, tags: impl Iterator<Item = &'a str>) -> Result<Test> {
    let mut tier = None;
    let mut runs_on_older_servers = false;
    let mut keeps_cores_busy = false;
    let mut needs = Vec::new();
    for tag in tags {
        match tag {
            "quick" => tier = Some(Tier::Quick),
            "long" => tier = Some(Tier::Long),
            "host" => tier = Some(Tier::Host),
            "busy" => keeps_cores_busy = true,
            "older" => runs_on_older_servers = true,
            "newer-only" => runs_on_older_servers = false,
            _ => {
                let (_, need) = NEEDS.into_iter().find(|(known, _)| *known == tag).ok_or(format!("{tag} is no tag"))?;
                needs.push(need);
            }
        }
    }
    let tier = tier.ok_or(format!("{name} has no tier"))?;
    Ok(Test { name: name.to_owned(), tier, runs_on_older_servers, keeps_cores_busy, needs })
}

fn covers(pattern: &str, name: &str) -> bool {
    fn covers_parts(pattern: &[&str], name: &[&str]) -> bool {
        match (pattern, name) {
            ([], _) => true,
            (["**", rest @ ..], _) => (0..name.len()).any(|skipped| covers_parts(rest, &name[skipped..])),
            ([wanted, rest @ ..], [part, others @ ..]) => {
                (*wanted == "*" || wanted == part) && covers_parts(rest, others)
            }
            (_, []) => false,
        }
    }
    covers_parts(&pattern.split("::").collect::<Vec<_>>(), &name.split("::").collect::<Vec<_>>())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn whole_parts_of_a_path_decide_and_the_last_tier_wins() {
        let names = ["lab::text::wine", "lab::texts::wine_glass"];
        let tests = classify("lab quick lab\nlab::text long\n**::wine wine", &names, true).unwrap();
        assert_eq!((tests[0].tier, &tests[0].needs[..]), (Tier::Long, &[Need::Lab, Need::Wine][..]));
        assert_eq!((tests[1].tier, &tests[1].needs[..]), (Tier::Quick, &[Need::Lab][..]));
    }

    #[test]
    fn no_test_is_left_out_by_a_slip() {
        for (table, complaint) in
            [("a lab", "has no tier"), ("a quick\nb long", "covers no test"), ("a fast", "is no tag")]
        {
            assert!(classify(table, &["a::test"], true).unwrap_err().contains(complaint), "{table}");
        }
    }
}
