//! The encodings in which a command can write.

use encoding_rs::Encoding;
use oem_cp::code_table::DECODING_TABLE_CP_MAP;
use oem_cp::code_table_type::TableType;

/// Turns pieces of a stream into whole characters. An empty piece ends the stream.
type Decoder = Box<dyn FnMut(&[u8]) -> String>;

#[derive(Clone, Copy)]
pub enum Charset {
    Web(&'static Encoding),
    /// One of the code pages of Windows' consoles, which the web's list mostly lacks.
    Oem(u16, &'static TableType),
}

impl Charset {
    /// A label of the WHATWG Encoding Standard, or a code page such as `cp850`, `ibm850` or `850`.
    pub fn named(name: &str) -> Option<Self> {
        if let Some(encoding) = Encoding::for_label_no_replacement(name.as_bytes()) {
            return Some(Self::Web(encoding));
        }
        let name = name.trim().to_ascii_lowercase();
        let digits = name.trim_start_matches("cp").trim_start_matches("ibm");
        let code_page = digits.parse::<u16>().ok()?;
        DECODING_TABLE_CP_MAP.get(&code_page).map(|table| Self::Oem(code_page, table))
    }

    pub fn is_utf8(self) -> bool {
        matches!(self, Self::Web(encoding) if encoding == encoding_rs::UTF_8)
    }

    /// The name or number by which .NET knows it.
    pub fn dotnet_name(self) -> String {
        match self {
            Self::Web(encoding) => encoding.name().to_owned(),
            Self::Oem(number, _) => number.to_string(),
        }
    }

    pub fn decoder(self) -> Decoder {
        match self {
            Self::Oem(_, table) => Box::new(|bytes| table.decode_string_lossy(bytes)),
            Self::Web(encoding) => {
                let mut decoder = encoding.new_decoder();
                Box::new(move |bytes| {
                    let mut text = String::with_capacity(decoder.max_utf8_buffer_length(bytes.len()).unwrap_or(0));
                    let _ = decoder.decode_to_string(bytes, &mut text, bytes.is_empty());
                    text
                })
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_code_pages_of_consoles_are_read() {
        for (name, bytes, text) in [
            ("cp437", b"\x81\x9b", "ü¢"),
            ("850", b"\x81\x9b", "üø"),
            ("IBM852", b"\x9d\xa2", "Łó"),
            ("cp866", b"\x84\xa0", "Да"),
        ] {
            assert_eq!(Charset::named(name).unwrap().decoder()(bytes), text);
        }
        assert!(Charset::named("cp9999").is_none());
    }
}
