//! Finding a picture, such as an icon.

use std::path::PathBuf;

use rdp_core::run_blocking;
use rdp_ocr::{Cancel, Icon, Picture};

use super::ImageMatch;
use super::anchors::Anchors;
use super::found::area;
use super::locator::{locator, query};
use super::reading::{Eyes, picture};
use super::resolve::{Misses, Resolver, Search, Sighting};
use crate::call::operation;
use crate::models::{Pack, explain};
use crate::{Blob, Call, ErrorCode, Frame, Rect, Result, Seconds, Session};

const MAX_FILE_BYTES: usize = 16 << 20;
/// The tolerances at which near misses are looked for.
const WIDER_TOLERANCES: [u8; 4] = [16, 48, 80, 112];

query! {
    /// Describes a picture on the screen, at its own size. It is looked up afresh on every use.
    pub struct ImageQuery {
        /// A PNG, BMP or JPEG file, at most 512 pixels a side. Pixels that are not opaque match anything.
        image: Option<PathBuf> = None,
        /// The file's bytes, instead of its path.
        data: Option<Blob> = None,
        /// How far any colour channel of any pixel may differ, out of 255. A lossy connection needs about 60.
        tolerance: u8 = 0,
    }
}

locator! {
    /// A description of a picture on the screen, from [`Session::locate_image`]. It is looked up afresh on every use.
    pub struct ImageLocator(ImageQuery, ImageSearch, ImageMatch);
    results { ImageClicked, ImageAnnotated }
    operations { ClickImage, FindImage, FindAllImages, WaitUntilImageGone, AnnotateImage }
}

impl Session {
    /// Describes a picture to find, from a PNG, BMP or JPEG file.
    pub fn locate_image(&self, path: impl Into<PathBuf>) -> ImageLocator {
        ImageLocator { session: self.clone(), query: ImageQuery::default().image(path.into()) }
    }

    /// The same from the file's bytes.
    pub fn locate_image_data(&self, data: impl Into<Blob>) -> ImageLocator {
        ImageLocator { session: self.clone(), query: ImageQuery::default().data(data.into()) }
    }
}

impl ImageLocator {
    /// Lets any colour channel of any pixel differ by this much, out of 255.
    pub fn tolerance(self, tolerance: u8) -> Self {
        Self { query: self.query.tolerance(tolerance), ..self }
    }
}

impl ImageQuery {
    fn icon(&self) -> Result<Icon> {
        let image = super::file::decode(self.image.as_deref(), self.data.clone(), MAX_FILE_BYTES)?;
        let icon = Picture::new(&image, image.width(), image.height()).and_then(|picture| Icon::new(&picture));
        icon.and_then(|icon| icon.check(self.tolerance).map(|()| icon)).map_err(explain)
    }
}

struct ImageSearch {
    icon: Icon,
    anchors: Anchors,
    /// Only a search that is placed by text needs the models.
    eyes: Option<Eyes>,
    query: ImageQuery,
}

impl ImageSearch {
    async fn new(session: &Session, query: ImageQuery) -> Result<Self> {
        let (icon, query) = run_blocking(move || Ok((query.icon()?, query))).await?;
        let anchors = query.anchors()?;
        let eyes = match anchors.patterns().collect::<Vec<_>>().as_slice() {
            [] => None,
            patterns => Some(Eyes::open(session, query.pack, patterns).await?),
        };
        Ok(Self { icon, anchors, eyes, query })
    }

    fn places(&self, frame: &Frame, tolerance: u8, cancel: &Cancel) -> Result<Vec<ImageMatch>> {
        let region = area(frame.bounds().resolve(self.query.region)?);
        let places = self.icon.find(&picture(frame)?, region, tolerance, cancel).map_err(explain)?;
        Ok(places.into_iter().map(|place| ImageMatch::new(place.area, place.confidence, place.difference)).collect())
    }

    fn lines(&self, frame: &Frame, cancel: &Cancel) -> Result<(std::sync::Arc<[rdp_ocr::Line]>, Rect)> {
        self.eyes.as_ref().map_or_else(|| Ok(Default::default()), |eyes| eyes.read(frame, self.query.region, cancel))
    }
}

impl Search for ImageSearch {
    type Found = ImageMatch;
    const NOT_FOUND: ErrorCode = ErrorCode::ImageNotFound;

    fn describe(&self) -> String {
        let name = self.query.image.as_ref().map(|path| format!(" {}", path.display()));
        format!("the picture{}{}", name.unwrap_or_default(), self.anchors.describe())
    }

    fn region(&self) -> Option<Rect> {
        self.query.region
    }

    fn index(&self) -> Option<usize> {
        self.query.index
    }

    fn look(&self, frame: &Frame, cancel: &Cancel) -> Result<Sighting<ImageMatch>> {
        let (lines, region) = self.lines(frame, cancel)?;
        let places = self.places(frame, self.query.tolerance, cancel)?;
        Ok(match self.anchors.place(&lines, region)? {
            Ok(placed) => placed.sighting(places),
            Err(_) => Sighting::unplaced(!places.is_empty()),
        })
    }

    fn misses(&self, frame: &Frame, cancel: &Cancel) -> Result<Misses> {
        let (lines, region) = self.lines(frame, cancel)?;
        if let Err(absent) = self.anchors.place(&lines, region)? {
            return Ok(absent.misses(&lines));
        }
        let wanted = self.look(frame, cancel)?.matches;
        let tolerances = WIDER_TOLERANCES.map(|wider| self.query.tolerance.saturating_add(wider));
        // A tolerance that the picture's contrast does not allow ends the widening.
        let widened = tolerances.into_iter().map_while(|tolerance| self.places(frame, tolerance, cancel).ok());
        let misses =
            widened.map(|places| places.into_iter().filter(|place| !wanted.contains(place)).collect::<Vec<_>>());
        let mut nearest = misses.into_iter().find(|misses| !misses.is_empty()).unwrap_or_default();
        nearest.sort_by_key(|miss| miss.difference);
        Ok(Misses::new(None, nearest))
    }
}
