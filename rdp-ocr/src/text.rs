//! What was read, and where.

use std::ops::Range;

use crate::{Pack, Rect};

/// Stands for a character in a script that no loaded model reads.
pub const UNREAD: char = char::REPLACEMENT_CHARACTER;

/// One character of a line.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Glyph {
    /// The character. A line has single spaces between words and none at its ends.
    pub character: char,
    /// Its first column in the picture.
    pub left: u32,
    /// The column after its last.
    pub right: u32,
    /// From 0 to 1.
    pub confidence: f32,
    /// Another character that the pixels may well show, or [`UNREAD`] if its number may have more or fewer. Only the built-in engine tells this.
    pub rival: Option<char>,
    /// Whether an edge cuts it off, or whatever comes next to it. [`mark_clipped`](crate::mark_clipped) tells this.
    pub is_clipped: bool,
}

/// A run of text on one baseline.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Line {
    /// The box around it.
    pub area: Rect,
    /// Its characters, left to right.
    pub glyphs: Vec<Glyph>,
    /// The pack that would read its [`UNREAD`] characters.
    pub missing_pack: Option<Pack>,
}

/// One or more whole words of a line.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Word {
    /// Their text.
    pub text: String,
    /// The box around them.
    pub area: Rect,
    /// That of the least certain character.
    pub confidence: f32,
}

impl Line {
    pub(crate) fn new(area: Rect, glyphs: Vec<Glyph>) -> Self {
        Self { area, glyphs, missing_pack: None }
    }

    /// A line of evenly spaced characters, for testing code that consumes lines.
    #[doc(hidden)]
    pub fn from_text(text: &str, area: Rect) -> Self {
        let edge = |index: usize| area.x + (area.width as usize * index / text.chars().count()) as u32;
        let glyph = |(index, character)| Glyph {
            character,
            left: edge(index),
            right: edge(index + 1),
            confidence: 1.0,
            rival: None,
            is_clipped: false,
        };
        Self::new(area, text.chars().enumerate().map(glyph).collect())
    }

    /// The whole text.
    pub fn text(&self) -> String {
        self.glyphs.iter().map(|glyph| glyph.character).collect()
    }

    /// Whether an edge cuts any of it off.
    pub fn is_clipped(&self) -> bool {
        self.glyphs.iter().any(|glyph| glyph.is_clipped)
    }

    /// That of the least certain character.
    pub fn confidence(&self) -> f32 {
        self.glyphs.iter().map(|glyph| glyph.confidence).fold(1.0, f32::min)
    }

    /// Lines that stand under each other as one, with its characters spread evenly over their box.
    pub fn joined(lines: &[Self]) -> Option<Self> {
        if let [only] = lines {
            return Some(only.clone());
        }
        let area = lines.iter().map(|line| line.area).reduce(Rect::union)?;
        let text = lines.iter().map(Self::text).collect::<Vec<_>>().join(" ");
        let mut joined = Self::from_text(&text, area);
        let originals = lines.iter().flat_map(|line| line.glyphs.iter().map(Some).chain([None]));
        for (glyph, original) in joined.glyphs.iter_mut().zip(originals) {
            if let Some(original) = original {
                *glyph = Glyph { left: glyph.left, right: glyph.right, ..*original };
            }
        }
        Some(joined)
    }

    /// Parts it between words, wherever `place` gives another answer for the next word's box.
    pub(crate) fn parted_by<T: PartialEq>(&self, place: impl Fn(Rect) -> T) -> Vec<(T, Self)> {
        let place_of = |group: &Range<usize>| place(self.words_around(group.clone()).area);
        let groups = self.groups();
        let part = |run: &[Range<usize>]| Some((place_of(&run[0]), self.part(run[0].start..run[run.len() - 1].end)?));
        groups.chunk_by(|a, b| place_of(a) == place_of(b)).filter_map(part).collect()
    }

    /// Each word. In scripts that use no spaces, each character counts as one.
    pub fn words(&self) -> Vec<Word> {
        let starts = (0..self.glyphs.len()).filter(|at| self.is_boundary(*at) && self.glyphs[*at].character != ' ');
        starts.map(|start| self.words_around(start..start + 1)).collect()
    }

    /// The whole words that the given glyphs are part of. The range must not be empty.
    pub fn words_around(&self, glyphs: Range<usize>) -> Word {
        let start = (0..=glyphs.start).rfind(|at| self.is_boundary(*at)).unwrap_or(0);
        let end = (glyphs.end..=self.glyphs.len()).find(|at| self.is_boundary(*at)).unwrap_or(self.glyphs.len());
        let glyphs = &self.glyphs[start..end];
        Word {
            text: glyphs.iter().map(|glyph| glyph.character).collect(),
            area: Rect::from_edges(glyphs[0].left, self.area.y, glyphs[glyphs.len() - 1].right, self.area.bottom()),
            confidence: glyphs.iter().map(|glyph| glyph.confidence).fold(1.0, f32::min),
        }
    }

    /// The words whose middles are in `area`, if any. A number with spaces in it stays whole.
    pub fn within(&self, area: Rect) -> Option<Self> {
        let is_inside = |group: &Range<usize>| area.contains(self.words_around(group.clone()).area.center());
        let kept = self.groups().into_iter().filter(is_inside).collect::<Vec<_>>();
        self.part(kept.first()?.start..kept.last()?.end)
    }

    /// Some of its glyphs as a line of their own, without spaces at the ends.
    pub fn part(&self, glyphs: Range<usize>) -> Option<Self> {
        let is_visible = |at: &usize| self.glyphs[*at].character != ' ';
        let first = glyphs.clone().find(is_visible)?;
        let last = glyphs.clone().rfind(is_visible)?;
        let glyphs = &self.glyphs[first..=last];
        let area = Rect::spanning(glyphs[0].left..glyphs[glyphs.len() - 1].right, self.area.rows());
        let missing_pack = self.missing_pack.filter(|_| glyphs.iter().any(|glyph| glyph.character == UNREAD));
        Some(Self { area, glyphs: glyphs.to_vec(), missing_pack })
    }

    /// The line as it would read if this glyph were its rival. A rival `r` of an `m` stands for `rn`, and the reverse.
    pub fn with_rival(&self, at: usize) -> Option<Self> {
        let glyph = self.glyphs[at];
        let rival = Glyph { character: glyph.rival?, ..glyph };
        let next = self.glyphs.get(at + 1).filter(|next| next.character == 'n');
        let mut other = self.clone();
        match (glyph.character, rival.character, next) {
            ('m', 'r', _) => drop(other.glyphs.splice(at..=at, [rival, Glyph { character: 'n', ..glyph }])),
            ('r', 'm', Some(next)) => drop(other.glyphs.splice(at..=at + 1, [Glyph { right: next.right, ..rival }])),
            _ => other.glyphs[at] = rival,
        }
        Some(other)
    }

    /// The glyphs of each word, where the groups of digits in `1 250,00` count as one.
    pub(crate) fn groups(&self) -> Vec<Range<usize>> {
        let text = self.glyphs.iter().map(|glyph| glyph.character).collect::<Vec<_>>();
        let is_joined = |at: usize| groups_digits(&text, at) || groups_digits(&text, at - 1);
        let is_a_cut = |at: &usize| self.is_boundary(*at) && (*at == 0 || !is_joined(*at));
        let cuts = (0..=text.len()).filter(is_a_cut).collect::<Vec<_>>();
        cuts.windows(2).map(|cuts| cuts[0]..cuts[1]).filter(|group| text[group.start] != ' ').collect()
    }

    /// The same line, so many pixels further right.
    pub fn moved_across(&self, pixels: i32) -> Self {
        let moved = |x: u32| x.saturating_add_signed(pixels);
        let glyphs =
            self.glyphs.iter().map(|glyph| Glyph { left: moved(glyph.left), right: moved(glyph.right), ..*glyph });
        Self { area: Rect { x: moved(self.area.x), ..self.area }, glyphs: glyphs.collect(), ..*self }
    }

    pub(crate) fn placed_in(&self, outer: Rect) -> Self {
        let moved = |glyph: &Glyph| Glyph { left: glyph.left + outer.x, right: glyph.right + outer.x, ..*glyph };
        Self { area: self.area.placed_in(outer), glyphs: self.glyphs.iter().map(moved).collect(), ..*self }
    }

    /// Whether a word can begin or end just before this glyph.
    fn is_boundary(&self, at: usize) -> bool {
        let separates =
            |glyph: Option<&Glyph>| glyph.is_none_or(|glyph| glyph.character == ' ' || is_wide(glyph.character));
        at == 0 || separates(self.glyphs.get(at - 1)) || separates(self.glyphs.get(at)) || self.follows_an_ellipsis(at)
    }

    /// Windows ends a cell that is too narrow with dots, and the next cell's text can touch them.
    pub(crate) fn follows_an_ellipsis(&self, at: usize) -> bool {
        let has_dots_before = at >= 2 && self.glyphs[at - 2..at].iter().all(|glyph| glyph.character == '.');
        has_dots_before && self.glyphs.get(at).is_some_and(|glyph| glyph.character.is_alphanumeric())
    }
}

/// Whether the character at this place is a space that parts the thousands of a number, as in `1 250,00`.
pub fn groups_digits(text: &[char], at: usize) -> bool {
    let is_digit = |character: &&char| character.is_numeric();
    let digits_after = || text[at + 1..].iter().take_while(is_digit).take(4).count();
    if text.get(at) != Some(&' ') || digits_after() != 3 {
        return false;
    }
    let leading = text[..at].iter().rev().take_while(is_digit).take(4).count();
    // Digits that end a decimal, a time, a date or a code begin no amount.
    let before = &text[..at - leading];
    let unsigned = before.strip_suffix(&['-']).unwrap_or(before);
    let continues_a_word = |last: char| (last.is_alphanumeric() || ".,:/".contains(last)) && !is_wide(last);
    (1..=3).contains(&leading) && !unsigned.last().copied().is_some_and(continues_a_word)
}

/// Whether a word has a sign between two digits, as an amount, a date or a time has.
pub(crate) fn is_formatted_number(word: &[char]) -> bool {
    let has_sign_between = |[before, sign, after]: &[char; 3]| {
        before.is_ascii_digit() && ".,:/'".contains(*sign) && after.is_ascii_digit()
    };
    // Codes have hyphens too, so with those only the whole shape tells a date.
    let shape = word.iter().map(|character| if character.is_ascii_digit() { '9' } else { *character });
    word.array_windows().any(has_sign_between) || shape.eq("9999-99-99".chars())
}

/// Han and kana.
pub(crate) fn is_wide(character: char) -> bool {
    matches!(character, '\u{3040}'..='\u{30ff}' | '\u{3400}'..='\u{9fff}' | '\u{f900}'..='\u{faff}')
}
