//! Judging which of several texts a reading of the screen shows, in spite of what OCR confuses or misses.

use unicode_normalization::UnicodeNormalization as _;

const MAX_READ_CHARACTERS: usize = 2000;
/// A shorter match could be chance, unless it is the whole text and the whole reading.
const MIN_MATCH: usize = 4;
/// Stands for a key that gives nothing, so that what OCR has missed never counts as evidence.
const UNSEEN: char = '\0';
/// The looks of marks that OCR often passes over.
const EASILY_MISSED: [char; 2] = ['.', '_'];

/// Characters that OCR may turn into the first of their group.
const ALIKE: [&str; 24] = [
    ".,:;'\"`´¨^°’‘„“”·",
    "-–—¯",
    "l1i|!¡ıіїјι",
    "o0оοøσθф",
    "aаαд",
    "bвβбьъыß",
    "cсς¢",
    "eеєεё",
    "hнη",
    "kкκ",
    "mм",
    "nипйлπ",
    "pрρ",
    "rгґя",
    "s5ѕ$§",
    "tтτ",
    "uцμµυ",
    "vν",
    "wшщω",
    "xхжχ",
    "yучγ",
    "3зэ",
    "([{",
    ")]}",
];
/// Letters whose capital differs only in size, or passes for another character.
const SAME_IN_BOTH_CASES: &str = "cijklmopsuvwxyz";

/// A text in the form in which it is compared.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Shape(Vec<Glyph>);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Glyph {
    look: char,
    /// It is not Latin. Any key can give such a letter, so a few of them count, and missing one says nothing.
    is_foreign: bool,
}

fn glyph(character: char, keeps_case: bool) -> Glyph {
    let base = std::iter::once(character).nfd().next().unwrap_or(character);
    let lower = base.to_lowercase().next().unwrap_or(base);
    let look_alikes = ALIKE.iter().find(|group| group.contains(lower));
    let look = look_alikes.and_then(|group| group.chars().next()).unwrap_or(lower);
    let is_capital = keeps_case && base.is_ascii_uppercase() && !SAME_IN_BOTH_CASES.contains(lower);
    // Every Hebrew letter is read as the same sign.
    if ('א'..='ת').contains(&base) || base == char::REPLACEMENT_CHARACTER {
        return Glyph { look: char::REPLACEMENT_CHARACTER, is_foreign: true };
    }
    Glyph { look: if is_capital { base } else { look }, is_foreign: base >= '\u{370}' && base.is_alphabetic() }
}

impl Shape {
    /// With `keeps_case`, capitals that can be told from small letters stay capitals.
    pub fn of(text: &str, keeps_case: bool) -> Self {
        let visible = text.chars().filter(|character| !character.is_whitespace());
        Self(visible.map(|character| glyph(character, keeps_case)).collect())
    }

    /// The shape of a typed text that is `missing` so many characters, as some of its keys gave nothing.
    pub fn typed(text: &str, missing: usize, keeps_case: bool) -> Self {
        let mut glyphs = Self::of(text, keeps_case).0;
        glyphs.extend(std::iter::repeat_n(Glyph { look: UNSEEN, is_foreign: false }, missing));
        Self(glyphs)
    }

    /// Two texts in other scripts than Latin are not told apart either.
    pub fn looks_like(&self, other: &Self) -> bool {
        let has_same_looks = self.0.iter().map(|glyph| glyph.look).eq(other.0.iter().map(|glyph| glyph.look));
        has_same_looks || (self.foreign_letters() > 0 && other.foreign_letters() > 0)
    }

    pub fn foreign_letters(&self) -> usize {
        self.0.iter().filter(|glyph| glyph.is_foreign).count()
    }

    /// How many characters of this text the reading shows in a row, less one for each fault among them. This is the
    /// Smith-Waterman algorithm.
    pub fn score_in(&self, reading: &Self) -> usize {
        let reading = &reading.0[reading.0.len().saturating_sub(MAX_READ_CHARACTERS)..];
        let mut best = 0;
        let mut above = vec![0_usize; reading.len() + 1];
        for typed in &self.0 {
            let fault = usize::from(!typed.is_foreign);
            let gap = if EASILY_MISSED.contains(&typed.look) { 0 } else { fault };
            let mut row = vec![0_usize; reading.len() + 1];
            for (at, read) in reading.iter().enumerate() {
                let paired = if read.look == typed.look { above[at] + 1 } else { above[at].saturating_sub(fault) };
                row[at + 1] = paired.max(above[at + 1].saturating_sub(gap)).max(row[at].saturating_sub(1));
                best = best.max(row[at + 1]);
            }
            above = row;
        }
        best
    }

    /// Whether the reading has a few characters in a row of this text, which the other text has nowhere.
    pub fn has_own_stretch_in(&self, reading: &Self, other: &Self) -> bool {
        let length = self.0.len().clamp(1, MIN_MATCH);
        let has = |shape: &Self, stretch: &[Glyph]| shape.0.windows(length).any(|own| own == stretch);
        self.0.windows(length).any(|stretch| has(reading, stretch) && !has(other, stretch))
    }

    /// Whether a score accounts for three quarters of a short text, apart from the letters that are not Latin.
    pub fn is_mostly_shown_by(&self, score: usize) -> bool {
        score * 4 >= (self.0.len() - self.foreign_letters()).min(20) * 3
    }

    /// Whether a score is too high to be chance.
    pub fn is_shown_by(&self, score: usize, reading: &Self) -> bool {
        match self.0.len() {
            0 => false,
            length @ ..MIN_MATCH => score == length && reading.0.len() <= 2 * length,
            length => score >= MIN_MATCH.max(length.min(20).div_ceil(2)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn score(typed: &str, read: &str) -> usize {
        Shape::typed(typed, 0, false).score_in(&Shape::of(read, false))
    }

    #[test]
    fn the_text_that_is_shown_scores_highest() {
        assert!(score("Paz ß1,250.00", "Note Paz B1.250.0O") > score("Pay -1,250.00", "Note Paz B1.250.0O"));
        assert_eq!(score("Pay -1,250.00", "PAY -l,25O.00"), 12);
    }

    #[test]
    fn a_missed_apostrophe_does_not_speak_for_a_dead_key() {
        assert_eq!(score("it's 1", "its 1"), score("itś 1", "its 1"));
    }

    #[test]
    fn what_ocr_confuses_is_no_difference() {
        assert!(Shape::typed("1,250.00", 0, false).looks_like(&Shape::typed("1;250:00", 0, false)));
        assert!(Shape::typed("sox", 0, true).looks_like(&Shape::typed("SOX", 0, true)));
        assert!(!Shape::typed("Hello", 0, true).looks_like(&Shape::typed("hELLO", 0, true)));
    }

    #[test]
    fn a_short_text_counts_only_if_it_is_about_all_that_was_read() {
        let shows = |read| Shape::typed("z", 0, false).is_shown_by(score("z", read), &Shape::of(read, false));
        assert!(shows("z") && !shows("Resize") && !shows(""));
    }
}
