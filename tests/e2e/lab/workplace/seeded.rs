//! Seeded texts in each program, with and without a clipboard manager, on idle and on busy cores.

use std::time::Instant;

use rdp_tests::noise;

use super::*;

const WORDS: [&str; 30] = [
    "Invoice",
    "paid",
    "Smith & Sons",
    "INV-1077",
    "a_b",
    "50% (net)",
    "x@y.z",
    "yes/no",
    "it's",
    "Zone", // Keys
    "Müller",
    "Söhne",
    "Österreich",
    "Straße",
    "été",
    "Łódź",
    "İzmir",
    "ñ",
    "€",
    "Ångström", // Accents
    "Документы",
    "Αθήνα",
    "日本語",
    "請求書",
    "한국",
    "東",
    "í",
    "«Ré»",
    "👍",
    "ok😀",
];
/// A terminal takes lines of up to 4,095 bytes.
const LONG_WORDS: [usize; 2] = [300, 1400];

struct Dice(std::vec::IntoIter<u8>);

impl Dice {
    fn below(&mut self, count: usize) -> usize {
        usize::from(self.0.next().unwrap()) % count
    }

    fn field(&mut self, words: usize, has_emoji: bool) -> String {
        let choices = WORDS.len() - if has_emoji { 0 } else { 2 };
        (0..words).map(|_| WORDS[self.below(choices)]).collect::<Vec<_>>().join(" ")
    }

    /// One or two rows, each of which has the text's number in it.
    fn rows(&mut self, number: usize, program: Program) -> Vec<Vec<String>> {
        let row = |line| {
            let has_emoji = self.below(4) == 0;
            let mut fields = Vec::new();
            for index in 0..[1, 1, 2, 3][self.below(4)] {
                let is_long = index == 0 && self.below(20) == 0;
                let words =
                    if is_long { LONG_WORDS[usize::from(program != Program::Terminal)] } else { 1 + self.below(3) };
                fields.push(self.field(words, has_emoji));
            }
            fields[0] += &format!(" {number}.{line}");
            fields
        };
        (0..1 + usize::from(number.is_multiple_of(7))).map(row).collect()
    }
}

#[derive(Debug, Default)]
struct Tally {
    arrived: usize,
    /// Emoji on xrdp 0.9.
    not_carried: usize,
    failed: usize,
}

/// Types so many texts on idle cores, and as many again on busy ones.
async fn assert_texts_arrive(program: Program, has_manager: bool, count: usize) {
    let (workplace, session) = Workplace::open(program).await;
    if has_manager {
        workplace.start_clipboard_manager();
    }
    let is_old_xrdp = workplace.has_old_xrdp();
    let seed = (program as usize * 2 + usize::from(has_manager)) * 100_000;
    let mut dice = Dice(noise(seed + 100_000).split_off(seed).into_iter());
    let mut tally = Tally::default();
    let mut reported = Vec::new();
    let started = Instant::now();
    for number in 0..2 * count {
        if number == count {
            eprintln!("{program:?}: {count} texts on idle cores took {:?}", started.elapsed());
            workplace.keep_cores_busy();
        }
        let rows = dice.rows(number, program);
        let text = rows.iter().map(|row| program.keys_for(row)).collect::<String>();
        match session.keyboard().type_text(&text).await {
            Ok(_) => {
                tally.arrived += 1;
                reported.extend(rows);
            }
            Err(error) if is_old_xrdp && error.is_safe_to_retry() && text.contains(['👍', '😀']) => {
                tally.not_carried += 1
            }
            Err(error) => {
                eprintln!("{program:?}, text {number}: {error}");
                tally.failed += 1;
                // The row that was begun is ended, as a caller would have to.
                let arrived = text.chars().take(error.details()["arrived"].as_u64().unwrap() as usize);
                let tabs = arrived.filter(|character| *character == '\t').count() % 3;
                let ending = if program == Program::Sqlitebrowser { "\t".repeat(3 - tabs) } else { "\n".to_owned() };
                session.keyboard().type_text(ending).await.unwrap();
            }
        }
    }

    let saved = workplace.saved(&session, |saved| reported.iter().all(|row| saved.contains(row))).await;
    eprintln!("{program:?}, with a manager: {has_manager}, in {:?}: {tally:?}", started.elapsed());
    let mut rest = saved.iter();
    for row in &reported {
        let is_there = rest.clone().any(|saved| saved == row);
        assert!(is_there, "a false success: {row:?} was saved as {:?}", rest.take(2).collect::<Vec<_>>());
        rest.find(|saved| *saved == row);
    }
    assert!(saved.len() <= reported.len() + 2 * tally.failed, "there are rows that nobody typed: {saved:?}");
    assert!(tally.failed * 100 <= tally.arrived + tally.failed, "{tally:?}");
}

/// With both labs, the full runs type 2,000 texts.
macro_rules! in_each_program {
    ($($name:ident: $program:ident,)*) => {
        mod sample {
            tests! { $(async fn $name() { super::assert_texts_arrive(super::Program::$program, true, 4).await; })* }
        }

        mod with_a_manager {
            tests! { $(async fn $name() { super::assert_texts_arrive(super::Program::$program, true, 50).await; })* }
        }

        mod without_a_manager {
            tests! { $(async fn $name() { super::assert_texts_arrive(super::Program::$program, false, 50).await; })* }
        }
    };
}

in_each_program! {
    calc: Calc,
    writer: Writer,
    firefox: Firefox,
    sqlitebrowser: Sqlitebrowser,
    terminal: Terminal,
}
