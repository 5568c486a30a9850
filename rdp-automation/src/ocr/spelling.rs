//! The form in which a query and a line are compared.

use rdp_ocr::groups_digits;
use unicode_normalization::UnicodeNormalization as _;
use unicode_normalization::char::is_combining_mark;

/// Characters, each with the place of the one that it came from.
#[derive(Clone)]
pub(super) struct Spelling {
    pub text: Vec<char>,
    pub origins: Vec<usize>,
}

/// One form for the characters that differ only in typesetting.
pub(super) fn plain(character: char) -> impl Iterator<Item = char> {
    let plain = match character {
        '‘' | '’' | '‚' | '′' => '\'',
        '“' | '”' | '„' => '"',
        'º' => '°',
        'Ð' => 'Đ',
        '‐' | '‑' | '–' | '—' | '−' => '-',
        _ if character.is_whitespace() => ' ',
        other => other,
    };
    // Normalising would turn a superscript two into 2, so among numerals only the full-width digits are normalised.
    let is_kept = plain.is_numeric() && !('０'..='９').contains(&plain);
    let kept = is_kept.then_some(plain);
    let to_normalise = if is_kept { None } else { Some(plain) };
    to_normalise.into_iter().nfkc().chain(kept)
}

/// Pixels cannot tell a Cyrillic or Greek capital from another script's of the same shape, so neither do searches.
fn twin(lower_case: char) -> char {
    const LETTERS: &str = "авекмнорстухіјѕёїαβεζηικμνορτυχϊϋόγπφςşţ";
    const TWINS: &str = "abekmhopctyxijsëïabezhikmnoptyxïÿóгпфσșț";
    if lower_case.is_ascii() {
        return lower_case;
    }
    LETTERS.chars().zip(TWINS.chars()).find(|(letter, _)| *letter == lower_case).map_or(lower_case, |(_, twin)| twin)
}

/// A letter or digit of a script that separates its words by spaces.
pub(super) fn is_spaced_letter(character: char) -> bool {
    let is_thai_or_lao = matches!(character, '\u{e00}'..='\u{eff}');
    let is_han_or_kana = matches!(character, '\u{2e80}'..='\u{9fff}' | '\u{f900}'..='\u{faff}');
    character.is_alphanumeric() && !is_thai_or_lao && !is_han_or_kana
}

pub(super) fn unaccented(character: char) -> char {
    let mut parts = std::iter::once(character).nfd();
    let base = parts.next().unwrap_or(character);
    if parts.all(is_combining_mark) { base } else { character }
}

impl Spelling {
    /// With typesetting taken out, and nothing else.
    pub fn as_written(characters: impl Iterator<Item = char>) -> Self {
        let (text, origins) =
            characters.enumerate().flat_map(|(at, character)| plain(character).map(move |plain| (plain, at))).unzip();
        Self { text, origins }
    }

    pub fn in_lower_case(&self) -> Self {
        let lower =
            |(character, origin): (&char, &usize)| character.to_lowercase().map(twin).zip(std::iter::repeat(*origin));
        let (text, origins) = self.text.iter().zip(&self.origins).flat_map(lower).unzip();
        Self { text, origins }
    }

    /// In lower case, and without the thin spaces that may or may not be seen: in `1 250` and before a colon.
    pub fn folded(&self) -> Self {
        let is_before_sign =
            |at: usize| self.text[at] == ' ' && self.text.get(at + 1).is_some_and(|next| ":;!?%€".contains(*next));
        self.without(|at| groups_digits(&self.text, at) || is_before_sign(at)).in_lower_case()
    }

    /// Without spaces, except those next to a digit.
    pub fn unspaced(&self) -> Self {
        let is_beside_digit = |at: usize| self.is_digit(at.checked_sub(1)) || self.is_digit(Some(at + 1));
        self.without(|at| self.text[at] == ' ' && !is_beside_digit(at))
    }

    fn without(&self, is_dropped: impl Fn(usize) -> bool) -> Self {
        let kept = (0..self.text.len()).filter(|at| !is_dropped(*at));
        let (text, origins) = kept.map(|at| (self.text[at], self.origins[at])).unzip();
        Self { text, origins }
    }

    /// Whether the character here could be a misreading of `wanted`. A wanted digit has no look-alikes, and a digit
    /// that was read stands for a letter only if it is alone among letters.
    pub fn looks_like(&self, at: usize, wanted: char) -> bool {
        const ALIKE: [&str; 8] = ["il1|!", "o0", "s5", "b8", "z2", "g9", ".,", ":;"];
        let seen = self.text[at];
        let neighbours = [at.checked_sub(1), Some(at + 1)];
        let beside_digit = neighbours.iter().any(|at| self.is_digit(*at));
        let is_letter = |at: &usize| self.text.get(*at).is_some_and(|other| other.is_alphabetic());
        let beside_letter = neighbours.iter().flatten().any(is_letter);
        let seen = unaccented(seen);
        let wanted = unaccented(wanted);
        let may_differ = !wanted.is_numeric() && !beside_digit && (!seen.is_numeric() || beside_letter);
        let look_alike = || ALIKE.iter().any(|group| group.contains(seen) && group.contains(wanted));
        seen == wanted || (may_differ && look_alike())
    }

    /// Whether a cut before `at` falls inside a number. Invoice 12 is not invoice 123, 12A or 12/3, and 250,00 is not
    /// 1 250,00, -250,00, 250,00- or (250,00).
    pub fn splits_number(&self, at: usize) -> bool {
        let joins = |at: usize| {
            let is_separator = self.text.get(at).is_some_and(|character| ".,'-/:".contains(*character));
            let is_between_digits = self.is_digit(at.checked_sub(1)) && self.is_digit(Some(at + 1));
            groups_digits(&self.text, at) || (is_separator && is_between_digits)
        };
        self.cuts_off_number_start(at) || self.cuts_off_number_end(at) || is_beside(at, joins)
    }

    /// Whether a cut before `at` separates a number from its leading minus, decimal point or opening bracket.
    fn cuts_off_number_start(&self, at: usize) -> bool {
        let (before, after) = self.text.split_at(at);
        let is_currency = |character: &char| "$€£¥₹".contains(*character);
        let amount_follows = after.iter().find(|next| !is_currency(next)).is_some_and(|next| next.is_numeric());
        let before_currency = match before {
            [rest @ .., last] if is_currency(last) => rest,
            _ => before,
        };
        match before_currency {
            // The last dot of an ellipsis is no decimal point.
            [.., '.', '.'] => false,
            [rest @ .., '-' | '.' | ','] => amount_follows && rest.last().is_none_or(|last| !last.is_alphanumeric()),
            [.., '('] => amount_follows && is_amount_up_to(after.iter(), ')'),
            _ => false,
        }
    }

    /// Whether a cut before `at` separates a number from its trailing minus, its closing bracket, or a letter or digit.
    fn cuts_off_number_end(&self, at: usize) -> bool {
        if !self.is_digit(at.checked_sub(1)) {
            return false;
        }
        let (before, after) = self.text.split_at(at);
        match after {
            ['-'] | ['-', ' ', ..] => true,
            [')', ..] => is_amount_up_to(before.iter().rev(), '('),
            [next, ..] => is_spaced_letter(*next),
            [] => false,
        }
    }

    /// Whether a cut before `at` falls inside a word, or inside a compound such as `INV-12-B`.
    pub fn splits_word(&self, at: usize) -> bool {
        let is_letter = |at: Option<usize>| at.and_then(|at| self.text.get(at)).is_some_and(|c| is_spaced_letter(*c));
        let joins = |at: usize| {
            self.text.get(at).is_some_and(|c| "-/_.'".contains(*c))
                && is_letter(at.checked_sub(1))
                && is_letter(Some(at + 1))
        };
        let is_between_letters = is_letter(at.checked_sub(1)) && is_letter(Some(at));
        is_between_letters || is_beside(at, joins)
    }

    fn is_digit(&self, at: Option<usize>) -> bool {
        at.and_then(|at| self.text.get(at)).is_some_and(|character| character.is_numeric())
    }
}

/// Whether the characters up to a bracket are an amount: they have a decimal separator and no letters.
fn is_amount_up_to<'a>(characters: impl Iterator<Item = &'a char>, bracket: char) -> bool {
    let inside = characters.take_while(|character| **character != bracket).collect::<String>();
    inside.contains(['.', ',']) && !inside.contains(char::is_alphabetic)
}

/// Whether a cut before `at` has a character that `joins` on either side.
fn is_beside(at: usize, joins: impl Fn(usize) -> bool) -> bool {
    joins(at) || at.checked_sub(1).is_some_and(joins)
}
