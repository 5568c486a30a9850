//! What was read, and where.

use std::ops::Range;

use crate::Area;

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
}

/// A run of text on one baseline.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Line {
    /// The box around it.
    pub area: Area,
    /// Its characters, left to right.
    pub glyphs: Vec<Glyph>,
}

/// One or more whole words of a line.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Word {
    /// Their text.
    pub text: String,
    /// The box around them.
    pub area: Area,
    /// That of the least certain character.
    pub confidence: f32,
}

impl Line {
    /// A line of evenly spaced characters, for testing code that consumes lines.
    pub fn from_text(text: &str, area: Area) -> Self {
        let edge = |index: usize| area.x + (area.width as usize * index / text.chars().count()) as u32;
        let glyph =
            |(index, character)| Glyph { character, left: edge(index), right: edge(index + 1), confidence: 1.0 };
        Self { area, glyphs: text.chars().enumerate().map(glyph).collect() }
    }

    /// The whole text.
    pub fn text(&self) -> String {
        self.glyphs.iter().map(|glyph| glyph.character).collect()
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
        let visible = glyphs.iter().filter(|glyph| glyph.character != ' ');
        Word {
            text: glyphs.iter().map(|glyph| glyph.character).collect(),
            area: Area::from_edges(glyphs[0].left, self.area.y, glyphs[glyphs.len() - 1].right, self.area.bottom()),
            confidence: visible.map(|glyph| glyph.confidence).fold(1.0, f32::min),
        }
    }

    /// Whether a word can begin or end just before this glyph.
    fn is_boundary(&self, at: usize) -> bool {
        let separates =
            |glyph: Option<&Glyph>| glyph.is_none_or(|glyph| glyph.character == ' ' || is_wide(glyph.character));
        at == 0 || separates(self.glyphs.get(at - 1)) || separates(self.glyphs.get(at))
    }
}

/// Han and kana.
pub(crate) fn is_wide(character: char) -> bool {
    matches!(character, '\u{3040}'..='\u{30ff}' | '\u{3400}'..='\u{9fff}' | '\u{f900}'..='\u{faff}')
}
