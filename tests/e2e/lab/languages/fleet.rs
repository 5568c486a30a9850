//! Python's fleet, on threads and on a Ray cluster of two nodes.

use super::*;

fn assert_fleet_works(engine: &str, python: &str) {
    let desktops = [(); 3].map(|()| Desktop::start(Server::Xrdp));
    let entry = |desktop: &Desktop| {
        let Desktop { port, username, password, .. } = desktop;
        json!({ "host": "127.0.0.1", "port": port, "username": username, "password": password, "known_hosts": desktop.local("known_hosts") })
    };
    let mut script = Installed::from_packages().python_from(python);
    script.arg("-B").arg(source("tests/fleet/scenarios.py")).arg(engine);
    script.arg(json!(desktops.each_ref().map(entry)).to_string()).current_dir(desktops[0].scratch.path());
    let printed = rdp_tests::succeed(&mut script);

    let clicks_at = |x| {
        desktops.each_ref().map(|desktop| desktop.events("button-press").iter().filter(|event| event["x"] == x).count())
    };
    assert_eq!(clicks_at(610), [2, 3, 1]);
    desktops[0].eventually("Shift to be released", || {
        desktops[0].events("key_up").iter().any(|event| event["key"] == "Shift_L")
    });
    // xrdp presses Num Lock of its own accord.
    assert!(desktops[1].events("key_down").iter().all(|event| event["key"] == "Num_Lock"));
    if engine == "ray" {
        let dying = printed.lines().find_map(|line| line.strip_prefix("dying=")).unwrap();
        assert_eq!(clicks_at(620), serde_json::from_str::<[bool; 3]>(dying).unwrap().map(|dies| 2 - usize::from(dies)));
    }
}

#[test]
fn packaged_fleet_on_threads() {
    assert_fleet_works("threads", "RDP_TEST_PYTHON");
}

#[test]
fn packaged_fleet_on_ray() {
    assert_fleet_works("ray", "RDP_TEST_RAY_PYTHON");
}
