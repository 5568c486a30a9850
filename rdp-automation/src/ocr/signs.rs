//! The sign of an amount, which a match must never leave out: 1,250.00 is not -EUR 1,250.00 or 1,250.00 €-.

use std::ops::Range;

use rdp_ocr::Line;

use super::spelling::plain;

const SYMBOLS: &str = "$€£¥₹₽₩₺₴";
/// The codes and abbreviations of common currencies. Any three letters would also take in `INV-12.50`.
const CODES: &str = "aed aud bgn brl cad chf cny czk dkk eur gbp hkd huf idr ils inr jpy krw kzt mxn nok nzd pln ron rub \
                     sar sek sgd thb try twd uah usd zar fr. kr kr. kč zł r$ us$";

/// The texts just beside a line. A space can be wide enough for OCR to read a sign as a line of its own.
#[derive(Default)]
pub(super) struct Neighbours {
    before: Vec<char>,
    after: Vec<char>,
}

impl Neighbours {
    pub fn of(line: &Line, others: &[Line]) -> Self {
        let mut neighbours = Self::default();
        let is_beside = |other: &&Line| {
            let (horizontal_gap, _) = other.area.gaps_to(line.area);
            other.area.is_level_with(line.area) && horizontal_gap <= line.area.height && !other.area.overlaps(line.area)
        };
        for other in others.iter().filter(is_beside) {
            let text = other.text().to_lowercase().chars().flat_map(plain).collect::<Vec<_>>();
            // Only a sign counts, with or without its currency. Anything else is the next cell.
            let rest = String::from_iter(text.iter().filter(|character| **character != '-'));
            if rest.trim().is_empty() || is_currency(rest.trim()) {
                if other.area.x < line.area.x {
                    neighbours.before = [text, vec![' ']].concat();
                } else {
                    neighbours.after = [vec![' '], text].concat();
                }
            }
        }
        neighbours
    }
}

/// Whether a span takes in a number and leaves out its sign.
pub(super) fn loses_sign(line: &[char], span: &Range<usize>, neighbours: &Neighbours) -> bool {
    let text = [&neighbours.before[..], line, &neighbours.after[..]].concat();
    let shift = neighbours.before.len();
    let span = span.start + shift..span.end + shift;
    let mut taken_in = numbers(&text).filter(|number| number.start < span.end && span.start < number.end);
    taken_in.any(|number| {
        let sign = leading_sign(&text, &number).or_else(|| trailing_sign(&text, &number));
        sign.is_some_and(|at| !span.contains(&at))
    })
}

/// Each run of digits, with the separators inside it.
fn numbers(text: &[char]) -> impl Iterator<Item = Range<usize>> {
    let is_digit = |at: usize| text.get(at).is_some_and(|character| character.is_numeric());
    let is_between_digits = move |at: usize| at > 0 && is_digit(at - 1) && is_digit(at + 1);
    let is_inside = move |at: usize| is_digit(at) || (is_between_digits(at) && ".,'".contains(text[at]));
    let is_a_start = move |at: &usize| is_digit(*at) && (*at == 0 || !is_inside(at - 1));
    let end_from = move |start: usize| (start..text.len()).find(|at| !is_inside(*at)).unwrap_or(text.len());
    (0..text.len()).filter(is_a_start).map(move |start| start..end_from(start))
}

fn is_currency(word: &str) -> bool {
    let word = word.to_lowercase();
    // Searches compare some Cyrillic letters as Latin ones, so `руб` arrives in either form.
    let is_rouble = ["руб", "руб.", "pyб", "pyб."].contains(&word.as_str());
    word.parse().is_ok_and(|symbol: char| SYMBOLS.contains(symbol))
        || CODES.split(' ').any(|code| code == word)
        || is_rouble
}

fn has_decimals(text: &[char], number: &Range<usize>) -> bool {
    text[number.clone()].iter().any(|character| ".,".contains(*character))
}

/// What may stand between a sign and its number.
#[derive(PartialEq)]
enum Gap {
    Blank,
    Currency,
}

/// `None` if the characters are anything but spaces and a currency.
fn gap(characters: &[char]) -> Option<Gap> {
    let text = String::from_iter(characters);
    let text = text.trim();
    if text.is_empty() {
        return Some(Gap::Blank);
    }
    is_currency(text).then_some(Gap::Currency)
}

/// The index of the minus before a number, or of the bracket that marks an amount as negative.
fn leading_sign(text: &[char], number: &Range<usize>) -> Option<usize> {
    let at = text[..number.start].iter().rposition(|character| "-(".contains(*character))?;
    let has_currency = gap(&text[at + 1..number.start])? == Gap::Currency;
    let is_amount = has_currency || has_decimals(text, number);
    if text[at] == '(' {
        let closing = number.end + text[number.end..].iter().position(|character| *character == ')')?;
        let closes_after_number = gap(&text[number.end..closing]).is_some();
        return (is_amount && closes_after_number).then_some(at);
    }
    let before = String::from_iter(&text[..at]);
    let last_word = before.trim_end().rsplit(' ').next().unwrap_or_default();
    let is_sign = match before.chars().last() {
        // In `CHF-12` the dash is a sign, and in `INV-12` it is a hyphen.
        Some(joined) if joined.is_alphanumeric() => is_currency(last_word),
        // In `Orders - 12 open` it is a dash between words.
        _ => {
            let follows_a_label = last_word.is_empty() || last_word.ends_with([':', '=']);
            is_amount || follows_a_label || is_currency(last_word)
        }
    };
    is_sign.then_some(at)
}

/// The index of the minus after a number.
fn trailing_sign(text: &[char], number: &Range<usize>) -> Option<usize> {
    let at = number.end + text[number.end..].iter().position(|character| *character == '-')?;
    let has_currency = gap(&text[number.end..at])? == Gap::Currency;
    // In `1,250.00 - paid` the dash leads on to something else.
    let ends_there = gap(&text[at + 1..]).is_some();
    let is_attached = text[at - 1] != ' ' && text.get(at + 1).is_none_or(|next| *next == ' ');
    let is_amount = has_currency || has_decimals(text, number);
    (is_attached || (ends_there && is_amount)).then_some(at)
}
