//! Property tests of our parsers: the fuzz targets' checks, on seeded inputs made of their words and of noise.

#[path = "../../fuzz/src/lib.rs"]
mod checks;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};

/// A dictionary has a word a line, in quotes, with `\xNN` for a byte.
fn words(target: &str) -> Vec<Vec<u8>> {
    let word = |line: &str| {
        let mut pieces = line.trim_matches('"').split("\\x");
        let first = pieces.next().unwrap().bytes();
        first
            .chain(pieces.flat_map(|piece| hex::decode(&piece[..2]).unwrap().into_iter().chain(piece[2..].bytes())))
            .collect()
    };
    std::fs::read_to_string(rdp_tests::source(&format!("fuzz/words/{target}.dict")))
        .unwrap()
        .lines()
        .map(word)
        .collect()
}

/// `findings` are inputs that once broke the check.
fn holds(target: &str, check: fn(&[u8]), findings: &[&[u8]]) {
    findings.iter().copied().for_each(check);
    let piece = prop_oneof![9 => prop::sample::select(words(target)), 1 => prop::collection::vec(any::<u8>(), 0..4)];
    let first_byte = prop::collection::vec(any::<u8>(), usize::from(target == "call_json"));
    let config = Config { cases: 3000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() };
    let outcome = TestRunner::new(config).run(&(first_byte, prop::collection::vec(piece, 0..9)), |(first, pieces)| {
        check(&[first, pieces.concat()].concat());
        Ok(())
    });
    outcome.unwrap();
}

macro_rules! properties {
    ($($target:ident: $findings:expr,)*) => {$(
        #[test]
        fn $target() {
            holds(stringify!($target), checks::$target, &$findings);
        }
    )*};
}

properties! {
    agent_frame: [],
    selector: [],
    chord: [],
    address: [b"1::1%11::?1::0.5]"],
    connection_file: [],
    call_json: [],
    decompression: [],
    monitors: [],
    gateway_response: [],
    server_hello: [],
    window_orders: [],
}
