//! Benchmarks in the lab. Each measures its baseline in the same run, and reports the ratio.

#[cfg(target_os = "linux")]
mod bare;
#[cfg(target_os = "linux")]
mod gauge;
#[cfg(target_os = "linux")]
mod page;
#[cfg(target_os = "linux")]
mod report;
#[cfg(target_os = "linux")]
mod suite;

/// Each benchmark gets a process of its own, so that none inherits another's memory or threads.
#[cfg(target_os = "linux")]
fn main() {
    let chosen = std::env::args().skip(1).collect::<Vec<_>>();
    if let [flag, part, arguments @ ..] = &chosen[..]
        && flag == "--part"
    {
        return tokio::runtime::Runtime::new().unwrap().block_on(suite::run(part, arguments));
    }
    if let Some(unknown) = chosen.iter().find(|name| !suite::NAMES.contains(&name.as_str())) {
        eprintln!("There is no benchmark {unknown}, only: {}", suite::NAMES.join(", "));
        std::process::exit(2);
    }
    println!("{}", report::HEADING);
    let fails = |name: &&str| {
        let output = suite::part(name).stderr(std::process::Stdio::inherit()).output().unwrap();
        let rows = String::from_utf8(output.stdout).unwrap();
        print!("{rows}");
        output.status.success().then(|| page::update(name, &rows)).is_none()
    };
    let is_chosen = |name: &&str| chosen.is_empty() || chosen.iter().any(|chosen| chosen == name);
    let failed = suite::NAMES.into_iter().filter(is_chosen).filter(fails).collect::<Vec<_>>();
    assert!(failed.is_empty(), "these failed: {failed:?}");
}

#[cfg(not(target_os = "linux"))]
fn main() {
    eprintln!("The benchmarks need the lab, which needs Linux.");
}
