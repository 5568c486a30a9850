//! The recognizers for different scripts.

use crate::source::ModelFile;

/// A recognizer for some scripts. Each also reads digits and unaccented Latin letters.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Pack {
    /// Latin with accents, Han, kana, and Greek without accents.
    #[default]
    Standard,
    /// Russian, Ukrainian, Bulgarian and others.
    Cyrillic,
    /// Greek with accents.
    Greek,
    /// Hangul.
    Korean,
    /// Thai.
    Thai,
}

impl Pack {
    pub(crate) const ALL: [Self; 5] = [Self::Standard, Self::Cyrillic, Self::Greek, Self::Korean, Self::Thai];

    /// The pack that a character calls for.
    pub fn of(character: char) -> Self {
        match character {
            '\u{400}'..='\u{52f}' => Self::Cyrillic,
            '\u{386}'..='\u{390}' | '\u{3aa}'..='\u{3b0}' | 'ς' | '\u{3ca}'..='\u{3ce}' => Self::Greek,
            '\u{1100}'..='\u{11ff}' | '\u{3130}'..='\u{318f}' | '\u{ac00}'..='\u{d7a3}' => Self::Korean,
            '\u{e00}'..='\u{e7f}' => Self::Thai,
            _ => Self::Standard,
        }
    }

    /// Whether some pack may read a character. None has Armenian, Hebrew, Arabic or the scripts of India.
    pub fn may_exist_for(character: char) -> bool {
        !('\u{530}'..='\u{dff}').contains(&character)
    }

    /// The pack for a text: that of its first character which needs more than the standard one.
    pub fn for_text(text: &str) -> Self {
        text.chars().map(Self::of).find(|pack| *pack != Self::Standard).unwrap_or_default()
    }

    /// Its name in lower case.
    pub fn name(self) -> &'static str {
        match self {
            Self::Standard => "standard",
            Self::Cyrillic => "cyrillic",
            Self::Greek => "greek",
            Self::Korean => "korean",
            Self::Thai => "thai",
        }
    }

    /// The name of its file.
    pub fn file_name(self) -> &'static str {
        self.file().name
    }

    #[rustfmt::skip]
    pub(crate) fn file(self) -> ModelFile {
        let (name, sha256) = match self {
            Self::Standard => ("PP-OCRv6_rec_small.onnx", "6f327246b50388f3c176ae304bd95767ea6dc0c9ae92153ef8cbe210b3c14884"),
            Self::Cyrillic => ("cyrillic_PP-OCRv5_rec_mobile.onnx", "90f761b4bfcce0c8c561c0cb5c887b0971d3ec01c32164bdf7374a35b0982711"),
            Self::Greek => ("el_PP-OCRv5_rec_mobile.onnx", "b4368bccd557123c702b7549fee6cd1e94b581337d1c9b65310f109131542b7f"),
            Self::Korean => ("korean_PP-OCRv5_rec_mobile.onnx", "cd6e2ea50f6943ca7271eb8c56a877a5a90720b7047fe9c41a2e541a25773c9b"),
            Self::Thai => ("th_PP-OCRv5_rec_mobile.onnx", "de541dd83161c241ff426f7ecfd602a0ba77d686cf3ab9a6c255ea82fd08006e"),
        };
        let hub_folder = if self == Self::Standard { "PP-OCRv6/rec" } else { "PP-OCRv5/rec" };
        ModelFile { hub_folder, name, sha256 }
    }
}
