//! Frames as PNG and JPEG files.

mod annotate;

use std::path::PathBuf;
use std::sync::Arc;

use bytes::Bytes;
use image::{Pixel as _, Rgb, RgbImage, Rgba};
use parking_lot::Mutex;
use rdp_core::encoding::{self, Bands};
use rdp_core::{Pointer, PointerShape, run_blocking};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::operation::prelude::*;
use crate::session::Part;
use crate::{Blob, Deadline, Error, ErrorCode, Frame, Point, Rect, Seconds};

const MAX_PIXELS: usize = 8192 * 8192;

/// The bands of a session's newest screenshot.
#[derive(Default)]
pub(crate) struct LastBands(Mutex<Arc<Bands>>);

impl Part for LastBands {}

/// A file format for pictures.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ImageFormat {
    /// Lossless.
    Png,
    /// Lossy, and smaller for photographs.
    #[serde(alias = "jpg")]
    Jpeg,
}

/// An encoded picture of the desktop.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Screenshot {
    /// The file's bytes, unless it was written to a path.
    pub data: Option<Blob>,
    /// Where it was written.
    pub path: Option<PathBuf>,
    /// Its format.
    pub format: ImageFormat,
    /// Its width, after scaling.
    pub width: u32,
    /// Its height, after scaling.
    pub height: u32,
    /// The part of the desktop that it shows.
    pub region: Rect,
    /// The `seq` of the frame that it shows.
    pub frame_seq: u64,
    /// That frame's hash, as 16 hexadecimal digits.
    pub frame_hash: String,
    /// How long ago that frame appeared.
    pub frame_age: Seconds,
}

impl Session {
    /// Encodes the newest frame.
    pub fn screenshot(&self) -> Call<TakeScreenshot> {
        self.call(TakeScreenshot::default())
    }
}

/// Encodes the newest frame as PNG or JPEG, to bytes or a file. The picture is always opaque.
#[parameters(call)]
pub struct TakeScreenshot {
    /// A file to write, instead of returning the bytes.
    pub path: Option<PathBuf>,
    /// By default the one that the path's ending names, or PNG.
    pub format: Option<ImageFormat>,
    /// Only this part of the desktop.
    pub region: Option<Rect>,
    /// Only this monitor, counted from 0 for the primary one.
    pub monitor: Option<usize>,
    /// What to multiply the size by.
    #[default(1.0)]
    pub scale: f64,
    /// Shrinks it further if it would be wider.
    pub max_width: Option<u32>,
    /// Shrinks it further if it would be taller.
    pub max_height: Option<u32>,
    /// For JPEG, from 1 to 100.
    #[default(85)]
    pub quality: u8,
    /// Draws the mouse pointer into it.
    pub pointer: bool,
    /// Draws a box around each of these parts of the desktop, numbered from 0.
    pub marks: Vec<Rect>,
    /// Draws a grid with a line every so many desktop pixels, labelled with the desktop's coordinates.
    pub grid: Option<u32>,
    /// How long encoding and writing may take.
    #[default(Seconds::new(30))]
    pub timeout: Seconds,
}

impl Operation for TakeScreenshot {
    const METADATA: Metadata =
        Metadata::new("screenshot", Changes::FileAtPath, Screen::Needed, Permission::AllTools).positional(&["path?"]);
    type Output = Screenshot;

    async fn run(mut self, session: &Session, (): ()) -> Result<Self::Output> {
        let frame = session.frame()?;
        if let Some(monitor) = self.monitor {
            self.region = Some(self.area_of(monitor, &session.connection().monitors())?);
        }
        if self.is_plain_png_of(frame.bounds())? && encoding::can_be_joined() {
            return self.encode_in_bands(session).await;
        }
        let pointer = if self.pointer { Some(session.connection().pointer()?) } else { None };
        self.of(frame, pointer).await
    }
}

/// Whose pixels a grid counts.
#[derive(Clone, Copy, PartialEq)]
enum Grid {
    OfDesktop,
    OfPicture,
}

impl TakeScreenshot {
    pub(crate) async fn of(self, frame: Frame, pointer: Option<Pointer>) -> Result<Screenshot> {
        let deadline = Deadline::after(self.timeout);
        let encoding = run_blocking(move || self.encode(&frame, pointer, Grid::OfDesktop));
        deadline.limit("the screenshot to be encoded", encoding).await
    }

    fn area_of(&self, monitor: usize, monitors: &[Rect]) -> Result<Rect> {
        if self.region.is_some() {
            return Err(Error::invalid("give a region or a monitor, not both"));
        }
        let missing = || Error::invalid(format!("there is no monitor {monitor}; the last is {}", monitors.len() - 1));
        monitors.get(monitor).copied().ok_or_else(missing)
    }

    fn is_plain_png_of(&self, desktop: Rect) -> Result<bool> {
        let is_bare = !self.pointer && self.marks.is_empty() && self.grid.is_none() && self.region.is_none();
        let is_png = self.chosen_format()? == ImageFormat::Png;
        Ok(is_bare && is_png && self.scaled_size(desktop)? == (desktop.width, desktop.height))
    }

    async fn encode_in_bands(self, session: &Session) -> Result<Screenshot> {
        let deadline = Deadline::after(self.timeout);
        let last = session.part::<LastBands>().0.lock().clone();
        let frame = session.connection().frame_since(last.seq, Rect::new(0, 0, u32::MAX, u32::MAX))?;
        if last.seq == frame.seq() && self.path.is_none() {
            return self.finish(&frame, frame.age(), last.file.clone());
        }
        let encoding = run_blocking(move || {
            let age = frame.age();
            let bands = last.following(&frame);
            let screenshot = self.finish(&frame, age, bands.file.clone())?;
            Ok((screenshot, bands))
        });
        let (screenshot, bands) = deadline.limit("the screenshot to be encoded", encoding).await?;
        *session.part::<LastBands>().0.lock() = bands.into();
        Ok(screenshot)
    }

    /// With the grid in the picture's own pixels, which are what a model points with.
    #[cfg(all(feature = "agent", feature = "ocr"))]
    pub(crate) async fn for_a_model(self, frame: Frame) -> Result<Screenshot> {
        run_blocking(move || self.encode(&frame, None, Grid::OfPicture)).await
    }

    /// Only the file, which spares hashing the whole frame.
    pub(crate) async fn file_of(self, frame: Frame) -> Result<Vec<u8>> {
        run_blocking(move || self.file(&frame, None, Grid::OfDesktop)).await
    }

    fn file(&self, frame: &Frame, pointer: Option<Pointer>, grid: Grid) -> Result<Vec<u8>> {
        let region = rdp_core::checked_region(frame.bounds(), self.region)?;
        let format = self.chosen_format()?;
        let (width, height) = self.scaled_size(region)?;
        let mut image = encoding::crop_to_rgb(frame, region);
        if let Some(pointer) = pointer {
            draw_pointer(&mut image, &pointer, region);
        }
        if image.dimensions() != (width, height) {
            image = encoding::resized(&image, width, height);
        }
        if let Some(spacing) = self.grid {
            let measured = if grid == Grid::OfPicture { Rect::new(0, 0, width, height) } else { region };
            annotate::Canvas { image: &mut image, region: measured }.grid(spacing)?;
        }
        annotate::Canvas { image: &mut image, region }.marks(&self.marks)?;

        encoding::encoded(&image, (format == ImageFormat::Jpeg).then_some(self.quality))
            .map_err(|cause| Error::new(ErrorCode::LimitExceeded, format!("the picture cannot be encoded: {cause}")))
    }

    fn encode(self, frame: &Frame, pointer: Option<Pointer>, grid: Grid) -> Result<Screenshot> {
        let age = frame.age();
        let file = self.file(frame, pointer, grid)?;
        self.finish(frame, age, file.into())
    }

    /// Writes the file if a path was given, and describes it.
    fn finish(self, frame: &Frame, age: std::time::Duration, file: Bytes) -> Result<Screenshot> {
        let region = rdp_core::checked_region(frame.bounds(), self.region)?;
        let format = self.chosen_format()?;
        let frame_age = age.into();
        let (width, height) = self.scaled_size(region)?;
        if let Some(path) = &self.path {
            crate::write_whole(path, &file, crate::Readers::Usual)
                .map_err(|cause| Error::file("write", path, cause))?;
        }
        let data = self.path.is_none().then(|| Blob(file));
        let frame_hash = format!("{:016x}", frame.hash());
        Ok(Screenshot {
            data,
            path: self.path,
            format,
            width,
            height,
            region,
            frame_seq: frame.seq(),
            frame_hash,
            frame_age,
        })
    }

    fn chosen_format(&self) -> Result<ImageFormat> {
        if !(1..=100).contains(&self.quality) {
            return Err(Error::invalid(format!("a quality is 1 to 100, not {}", self.quality)));
        }
        let ending = self.path.as_ref().and_then(|path| path.extension());
        let ending = ending.map(|ending| ending.to_string_lossy().to_lowercase());
        let named = match ending.as_deref() {
            Some("png") => Some(ImageFormat::Png),
            Some("jpg" | "jpeg") => Some(ImageFormat::Jpeg),
            Some(other) if self.format.is_none() => {
                return Err(
                    Error::invalid(format!("a screenshot cannot be a .{other} file")).with_hint("Use .png or .jpg")
                );
            }
            _ => None,
        };
        match (self.format, named) {
            (Some(given), Some(named)) if given != named => {
                Err(Error::invalid("the path's ending names another format"))
            }
            (given, named) => Ok(given.or(named).unwrap_or(ImageFormat::Png)),
        }
    }

    pub(crate) fn scaled_size(&self, region: Rect) -> Result<(u32, u32)> {
        let is_scale_valid = self.scale > 0.0 && self.scale.is_finite();
        if !is_scale_valid || self.max_width == Some(0) || self.max_height == Some(0) {
            return Err(Error::invalid("scale, max_width and max_height must be above zero"));
        }
        let mut factor = self.scale;
        if let Some(max_width) = self.max_width {
            factor = factor.min(f64::from(max_width) / f64::from(region.width));
        }
        if let Some(max_height) = self.max_height {
            factor = factor.min(f64::from(max_height) / f64::from(region.height));
        }
        let scaled = |side: u32| (f64::from(side) * factor).round().max(1.0) as u32;
        let width = scaled(region.width);
        let height = scaled(region.height);
        Error::check_limit("the number of pixels", (width as usize).saturating_mul(height as usize), MAX_PIXELS)?;
        Ok((width, height))
    }
}

fn draw_pointer(image: &mut RgbImage, pointer: &Pointer, region: Rect) {
    let Some(position) = pointer.position else { return };
    let mut put = |dx: i32, dy: i32, colour: Rgba<u8>| {
        let point = Point { x: position.x + dx, y: position.y + dy };
        if region.contains(point) {
            let pixel: &mut Rgb<u8> = image.get_pixel_mut(point.x as u32 - region.x, point.y as u32 - region.y);
            let mut blended = pixel.to_rgba();
            blended.blend(&colour);
            *pixel = blended.to_rgb();
        }
    };
    match &pointer.shape {
        PointerShape::Image(shape) => {
            let width = shape.width as i32;
            for (index, colour) in (0_i32..).zip(shape.pixels.as_chunks().0) {
                let x = index % width;
                let y = index / width;
                put(x - shape.hotspot.x, y - shape.hotspot.y, Rgba(*colour));
            }
        }
        // The server sends no picture for its default, so a plain arrowhead stands in.
        PointerShape::Default => {
            const LAST_ROW: i32 = 16;
            const SLOPE: i32 = 3;
            for y in 0..=LAST_ROW {
                // A row ends at the diagonal from the tip, or at the edge that slopes back to the bottom left.
                let lower_edge = SLOPE * (LAST_ROW - y);
                for x in 0..=y.min(lower_edge) {
                    let is_outline = x == 0 || x == y || x + SLOPE > lower_edge;
                    let grey = if is_outline { 0 } else { 255 };
                    put(x, y, Rgba([grey, grey, grey, 255]));
                }
            }
        }
        _ => {}
    }
}
