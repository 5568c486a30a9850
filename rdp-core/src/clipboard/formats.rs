//! Text, HTML and images in the forms that Windows' clipboard uses.

use std::io::Cursor;
use std::path::PathBuf;

use bytes::Bytes;
use image::codecs::bmp::BmpDecoder;
use image::{DynamicImage, ImageDecoder as _, ImageFormat, Rgba, RgbaImage};
use ironrdp_cliprdr::pdu::{self, ClipboardFormatId, ClipboardFormatName};
use ironrdp_cliprdr_format::html::{cf_html_to_plain_html, plain_html_to_cf_html};
use rdp_macros::parameters;
use schemars::JsonSchema;
use serde::Serialize;

use super::files::{self, Entry};
use crate::connect::ServerTraits;
use crate::picture_file::{decode_picture, limits};
use crate::{Error, ErrorCode, Result};

/// The most bytes of one format, as it travels.
pub(super) const MAX_FORMAT_BYTES: usize = 128 << 20;
const BMP_FILE_HEADER_BYTES: usize = 14;
/// Of a longer text, xrdp 0.9 keeps only the low byte of each unit, and passes the terminator on as a character.
const OLD_XRDP_MAX_TEXT_BYTES: usize = (32 << 10) - 8;

/// A kind of clipboard content.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ClipboardFormat {
    /// Plain text.
    Text,
    /// An HTML fragment.
    Html,
    /// A picture.
    Image,
    /// Files and folders.
    Files,
}

/// What to put on the clipboard. Several forms of one thing can be given at once.
#[parameters]
pub struct ClipboardContent {
    /// Plain text.
    pub text: Option<String>,
    /// An HTML fragment.
    pub html: Option<String>,
    /// A PNG, JPEG or BMP file.
    pub image: Option<Vec<u8>>,
    /// Local files and folders, which are read when the remote side pastes them.
    pub files: Vec<PathBuf>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum WireFormat {
    Text,
    Bitmap,
    Html,
    Png,
    Files,
}

/// Standard formats go by their id. Named ones have an id that each side picks; these are ours.
const WIRE_FORMATS: [(WireFormat, u32, Option<&str>); 5] = [
    (WireFormat::Text, 13, None),
    (WireFormat::Bitmap, 8, None),
    (WireFormat::Html, 0xc0a1, Some("HTML Format")),
    (WireFormat::Png, 0xc0a2, Some("PNG")),
    (WireFormat::Files, 0xc0bc, Some("FileGroupDescriptorW")),
];

impl WireFormat {
    pub fn kind(self) -> ClipboardFormat {
        match self {
            Self::Text => ClipboardFormat::Text,
            Self::Html => ClipboardFormat::Html,
            Self::Bitmap | Self::Png => ClipboardFormat::Image,
            Self::Files => ClipboardFormat::Files,
        }
    }

    pub fn listed(self) -> pdu::ClipboardFormat {
        let (_, id, name) = WIRE_FORMATS[self as usize];
        pdu::ClipboardFormat { id: ClipboardFormatId(id), name: name.map(ClipboardFormatName::new_static) }
    }

    pub fn of(listed: &pdu::ClipboardFormat) -> Option<Self> {
        let is_match = |id: u32, name: Option<&str>| match name {
            Some(name) => listed.name().is_some_and(|listed| listed.value().eq_ignore_ascii_case(name)),
            None => listed.id.0 == id,
        };
        WIRE_FORMATS.iter().find(|(_, id, name)| is_match(*id, *name)).map(|(format, ..)| *format)
    }
}

/// Our side's content, ready to be fetched.
#[derive(Default)]
pub(super) struct Offer {
    pub data: Vec<(WireFormat, Bytes)>,
    pub files: Vec<Entry>,
    /// It is a remote copy that was put back after the clipboard had been borrowed.
    pub was_copied_remotely: bool,
}

impl Offer {
    pub fn new(content: ClipboardContent, server: ServerTraits) -> Result<Self> {
        let mut offer = Self::default();
        if [&content.text, &content.html].into_iter().flatten().any(|text| text.contains('\0')) {
            return Err(Error::invalid("clipboard text cannot contain NUL, at which the remote side would cut it off"));
        }
        if let Some(text) = content.text {
            Error::check_limit("the size of the text in bytes", text.len(), MAX_FORMAT_BYTES)?;
            let text = text.replace("\r\n", "\n").replace('\n', "\r\n");
            offer.add(WireFormat::Text, Self::encode_text(&text, server)?)?;
        }
        if let Some(html) = content.html {
            offer.add(WireFormat::Html, (plain_html_to_cf_html(&html) + "\0").into_bytes())?;
        }
        if let Some(file) = content.image {
            let image =
                decode_picture(&file).map_err(|cause| Error::invalid(format!("the image is unreadable: {cause}")))?;
            // Programs that read bitmaps ignore transparency, so theirs lies on white.
            let mut flat = RgbaImage::from_pixel(image.width(), image.height(), Rgba([255; 4]));
            image::imageops::overlay(&mut flat, &image.to_rgba8(), 0, 0);
            let bitmap = encode(&DynamicImage::from(flat).into_rgb8().into(), ImageFormat::Bmp)?;
            offer.add(WireFormat::Bitmap, padded(&bitmap[BMP_FILE_HEADER_BYTES..]))?;
            offer.add(WireFormat::Png, encode(&image, ImageFormat::Png)?)?;
        }
        if !content.files.is_empty() {
            offer.files = files::list(&content.files)?;
            offer.add(WireFormat::Files, files::encode_list(&offer.files))?;
        }
        Ok(offer)
    }

    /// Fails if the server would damage the text.
    pub fn encode_text(text: &str, server: ServerTraits) -> Result<Vec<u8>> {
        let refusal = |what: &str| {
            Error::new(ErrorCode::Unsupported, format!("the clipboard of xrdp 0.9 does not carry {what}"))
                .with_hint("Move the text as a file, type it, or use xrdp 0.10")
        };
        let encoded = crate::utf16::encode_terminated(text);
        let is_long = server.is_old_xrdp && encoded.len() > OLD_XRDP_MAX_TEXT_BYTES;
        if !text.chars().all(|character| server.clipboard_carries(character)) {
            Err(refusal("characters beyond U+FFFF, such as emoji"))
        } else if is_long && !text.is_ascii() {
            Err(refusal("over 16,379 characters unless they are all ASCII"))
        } else if is_long {
            Ok(crate::utf16::encode(text))
        } else {
            Ok(encoded)
        }
    }

    /// Adds what the server has sent, in a form that it takes back.
    pub fn add_copied(&mut self, format: WireFormat, data: Bytes, server: ServerTraits) -> Result<()> {
        match format {
            WireFormat::Text => self.add(format, Self::encode_text(&crate::utf16::decode_terminated(&data), server)?),
            WireFormat::Bitmap => self.add(format, padded(&data)),
            _ => self.add(format, data.into()),
        }
    }

    pub fn get(&self, format: WireFormat) -> Option<&Bytes> {
        self.data.iter().find(|(own, _)| *own == format).map(|(_, data)| data)
    }

    /// The size of the content in one format, which is 0 if it lacks that.
    pub fn size_of(&self, format: WireFormat) -> usize {
        self.get(format).map_or(0, Bytes::len)
    }

    fn add(&mut self, format: WireFormat, data: Vec<u8>) -> Result<()> {
        Error::check_limit("the size of the clipboard content in bytes", data.len(), MAX_FORMAT_BYTES)?;
        self.data.push((format, data.into()));
        Ok(())
    }
}

/// xrdp 0.9 puts a file header in front of a bitmap, and drops as many bytes from its end. Others ignore the padding.
fn padded(bitmap: &[u8]) -> Vec<u8> {
    [bitmap, &[0; BMP_FILE_HEADER_BYTES]].concat()
}

/// Whether an answer begins with a bitmap's header: one of its three sizes, and after the dimensions one plane.
pub(super) fn is_a_bitmap(data: &[u8]) -> bool {
    matches!(data, [40 | 108 | 124, 0, 0, 0, _, _, _, _, _, _, _, _, 1, 0, ..])
}

pub(super) fn decode_html(data: &[u8]) -> Result<String> {
    let fragment = cf_html_to_plain_html(data);
    fragment.map(str::to_owned).map_err(|cause| Error::protocol(format!("the copied HTML is malformed: {cause}")))
}

pub(super) fn decode_image(format: WireFormat, data: &[u8]) -> Result<Vec<u8>> {
    let image = match format {
        WireFormat::Bitmap => BmpDecoder::new_without_file_header(Cursor::new(data)).and_then(|decoder| {
            limits().reserve(decoder.total_bytes())?;
            DynamicImage::from_decoder(decoder)
        }),
        _ => decode_picture(data),
    };
    let image = image.map_err(|cause| Error::protocol(format!("the copied image is unreadable: {cause}")))?;
    // The fourth byte of a bitmap's pixel is usually zero, and does not mean transparent.
    encode(&if format == WireFormat::Bitmap { image.into_rgb8().into() } else { image }, ImageFormat::Png)
}

fn encode(image: &DynamicImage, format: ImageFormat) -> Result<Vec<u8>> {
    let mut file = Cursor::new(Vec::new());
    image
        .write_to(&mut file, format)
        .map_err(|cause| Error::invalid(format!("the image cannot be encoded: {cause}")))?;
    Ok(file.into_inner())
}
