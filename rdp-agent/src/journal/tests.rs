use std::fs;

use rdp_agent_protocol::RunReport;

use super::prune::{KEPT, Kept, prune};
use super::*;

struct Bench {
    journal: Arc<Journal>,
    _folder: tempfile::TempDir,
}

impl Bench {
    fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        Self { journal: Arc::new(Journal::new(folder.path().join("journal"))), _folder: folder }
    }

    fn ticket(&self, key: Option<&str>) -> Ticket {
        Ticket { id: RequestId::new(&self.journal.id()).unwrap(), key: key.map(str::to_owned), is_repeat: false }
    }

    fn present(&self, ticket: &Ticket, fingerprint: &str) -> std::result::Result<Claim, Fate> {
        let mut claim = None;
        self.journal.consult(ticket, fingerprint, Some(&mut claim)).unwrap().map_or_else(|| Ok(claim.unwrap()), Err)
    }

    fn run(&self, ticket: &Ticket) {
        let mut report = RunReport { exit_code: Some(3), ..RunReport::default() };
        report.stdout.text = "booked".to_owned();
        self.present(ticket, "a").unwrap().finish(Effect::Ran(report.into()));
    }

    fn refusal(&self, ticket: &Ticket) -> Fate {
        self.present(ticket, "a").err().expect("no second claim")
    }
}

fn report(fate: Fate) -> RunReport {
    let Fate::Finished(Effect::Ran(report)) = fate else { panic!("{fate:?}") };
    *report
}

#[test]
fn a_request_that_was_said_never_to_have_run_is_refused_when_it_arrives_late() {
    let bench = Bench::new();
    let ticket = bench.ticket(Some("k"));
    assert!(matches!(bench.journal.query(&ticket.id), Ok(Fate::NeverRan(None))));
    assert!(matches!(bench.refusal(&ticket), Fate::NeverRan(None)));
    assert!(bench.present(&bench.ticket(Some("k")), "a").is_ok());
}

#[test]
fn a_claim_is_running_while_it_is_held_and_unknown_if_it_is_lost() {
    let bench = Bench::new();
    let claim = bench.present(&bench.ticket(Some("k")), "a").unwrap();
    assert!(matches!(bench.refusal(&bench.ticket(Some("k"))), Fate::Running(None)));
    drop(claim);
    assert!(matches!(bench.refusal(&bench.ticket(Some("k"))), Fate::Unknown(_)));
}

#[test]
fn a_released_key_is_free_for_any_request() {
    let bench = Bench::new();
    let first = bench.ticket(Some("k"));
    bench.present(&first, "typo").unwrap().release(Failure::invalid("no"));
    bench.run(&bench.ticket(Some("k")));
    assert!(matches!(bench.journal.query(&first.id), Ok(Fate::NeverRan(Some(_)))));
}

#[test]
fn what_was_pruned_or_damaged_is_unknown_and_keys_outlast_requests() {
    let bench = Bench::new();
    let plain = bench.ticket(None);
    let keyed = bench.ticket(Some("k"));
    for ticket in [&plain, &keyed] {
        bench.run(ticket);
    }
    assert_eq!(prune(&bench.journal.folder, Kept { requests: 0, output_bytes: 0, ..KEPT }).unwrap(), 1);
    assert!(matches!(bench.journal.query(&plain.id), Ok(Fate::Unknown(_))));
    assert!(matches!(bench.refusal(&Ticket { is_repeat: true, ..plain }), Fate::Unknown(_)));
    let replay = report(bench.refusal(&bench.ticket(Some("k"))));
    assert_eq!((replay.exit_code, replay.stdout.text.as_str(), replay.stdout.cut_bytes), (Some(3), "", 6));

    fs::write(bench.journal.folder.join(Name::key("k").0 + ".json"), "{").unwrap();
    assert!(matches!(bench.refusal(&bench.ticket(Some("k"))), Fate::Unknown(_)));
    assert_eq!(prune(&bench.journal.folder, Kept { age: Duration::ZERO, ..KEPT }).unwrap(), 0);
}

#[test]
fn another_journal_cannot_say_that_a_request_never_ran() {
    let ticket = Bench::new().ticket(None);
    let other = Bench::new();
    assert!(matches!(other.journal.query(&ticket.id), Ok(Fate::Unknown(_))));
    assert!(matches!(other.refusal(&Ticket { is_repeat: true, ..ticket }), Fate::Unknown(_)));
}

/// Users have these on their disks. The texts here are never to be edited.
#[test]
fn format_1_is_read() {
    let bench = Bench::new();
    let id = "00000000000000aa-6b2f0000-00000000000000bb";
    let key = "keys/8254c329a92850f6d539dd376f4816ee2764517da5e0235514af433164480d7a";
    let files = [
        ("journal.json".to_owned(), r#"{"version":1,"id":"00000000000000aa","forgotten_until_unix":0}"#.to_owned()),
        (format!("requests/{id}.json"), format!(r#"{{"version":1,"fingerprint":"a","state":{{"under":"{key}"}}}}"#)),
        (format!("{key}.output"), r#"["ü",""]"#.to_owned()),
        (
            format!("{key}.json"),
            r#"{"version":1,"fingerprint":"a","state":{"finished":{"ran":{"pid":7,"state":"exited","exit_code":4}}},"output_bytes":[2,0]}"#.to_owned(),
        ),
    ];
    bench.journal.id();
    for (name, text) in files {
        fs::write(bench.journal.folder.join(name), text).unwrap();
    }
    for fate in
        [bench.journal.query(&id.to_owned().try_into().unwrap()).unwrap(), bench.refusal(&bench.ticket(Some("k")))]
    {
        let report = report(fate);
        assert_eq!((report.pid, report.exit_code, report.stdout.text.as_str()), (7, Some(4), "ü"));
    }
    let command = r#"{"text":"x","args":[],"shell":"pwsh","directory":null,"env":{},"mode":"wait","encoding":"UTF-8"}"#;
    let stored = hex::encode(Sha256::digest(format!("{command}input")));
    assert_eq!(fingerprint(&serde_json::from_str::<rdp_agent_protocol::Command>(command).unwrap(), b"input"), stored);
}
