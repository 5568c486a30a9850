//! Giving each word its script, since the recognizer reads letters that look alike as one.

use super::alphabet::{self, Script};
use super::lattice::Mark;
use super::letter_model;

/// Costs as in [`super::plausibility`], for a word that several scripts can write.
const OTHER_THAN_ITS_LINE_COST: f32 = 11.0;
const NOT_LATIN_COST: f32 = 4.0;
const LATIN_AMONG_OTHERS_COST: f32 = 1.0;

/// The scripts that have a letter for each of the classes.
pub(super) fn scripts_of(word: &[char]) -> impl Iterator<Item = Script> {
    Script::ALL.into_iter().filter(|script| word.iter().all(|class| script.letter(*class).is_some()))
}

pub(super) fn cost_in(script: Script, word: &[char]) -> f32 {
    letter_model::cost(word.iter().filter_map(|class| script.letter(*class)))
}

pub(super) fn in_their_scripts(text: &[Mark]) -> Vec<Mark> {
    let classes = text.iter().map(|mark| mark.character).collect::<Vec<_>>();
    let is_one_word = |a: &char, b: &char| alphabet::is_letter(*a) && alphabet::is_letter(*b);
    let only_script = |word: &[char]| {
        let mut scripts = scripts_of(word).filter(|_| alphabet::is_letter(word[0]));
        scripts.next().filter(|_| scripts.next().is_none())
    };
    let scripts_in = |classes: &[char]| classes.chunk_by(is_one_word).filter_map(only_script).collect::<Vec<_>>();
    let of_the_line = scripts_in(&classes);

    let mut scripts = Vec::new();
    for token in classes.split_inclusive(|class| *class == ' ') {
        // A code such as `AB-12` is in Latin letters on most screens, whatever their language.
        let is_code = token.iter().any(char::is_ascii_digit);
        let around = if is_code { scripts_in(token) } else { of_the_line.clone() };
        for word in token.chunk_by(is_one_word) {
            let script = only_script(word).or_else(|| likeliest_script(word, &around, is_code));
            scripts.extend(std::iter::repeat_n(script, word.len()));
        }
    }
    let in_its_script = |(mark, script): (&Mark, Option<Script>)| {
        let letter = |class: char| script.and_then(|script| script.letter(class)).unwrap_or(class);
        Mark { character: letter(mark.character), rival: mark.rival.map(letter), ..*mark }
    };
    text.iter().zip(scripts).map(in_its_script).collect()
}

/// For a word that several scripts can write, given the scripts of the words around it.
fn likeliest_script(word: &[char], around: &[Script], is_code: bool) -> Option<Script> {
    if !alphabet::is_letter(word[0]) {
        return None;
    }
    let cost = |script: &Script| {
        let as_a_word = if is_code || word.len() == 1 { 0.0 } else { cost_in(*script, word) };
        match script {
            // A Russian line often has a Latin word in it, and an English one seldom a Russian word.
            Script::Latin if around.contains(script) => as_a_word + LATIN_AMONG_OTHERS_COST,
            _ if around.contains(script) => as_a_word,
            Script::Latin if around.is_empty() => as_a_word,
            _ if around.is_empty() => as_a_word + NOT_LATIN_COST,
            _ => as_a_word + OTHER_THAN_ITS_LINE_COST,
        }
    };
    scripts_of(word).min_by(|a, b| cost(a).total_cmp(&cost(b)))
}
