//! Finding a picture by comparing pixels.

use rdp_core::run_blocking;
use rdp_ocr::{Icon, Likeness, Picture};

use super::pixels::{Page, PixelSource, Search};
use super::text_anchors::Placing;
use crate::found::{ImageMatch, Target};
use crate::locator::{Context, ImageQuery};
use crate::ocr::models::explain;
use crate::ocr::{decode_picture, picture};
use crate::{Error, ErrorCode, Result};

const MAX_FILE_BYTES: usize = 16 << 20;
/// How much the tolerance is widened, step by step, in search of near misses.
const WIDER_TOLERANCES: [u8; 4] = [16, 48, 80, 112];

pub(super) struct ImageSearch {
    description: String,
    icon: Icon,
    likeness: Likeness,
}

pub(super) async fn open(context: &Context, query: &ImageQuery) -> Result<PixelSource<ImageSearch>> {
    let likeness = match (query.tolerance, query.any_scale) {
        (None, false) => Likeness::OnAnyHighlight,
        (None, true) => Likeness::AtAnyScale,
        (Some(tolerance), false) => Likeness::Within(tolerance),
        (Some(_), true) => return Err(Error::invalid("tolerance and any_scale exclude each other")),
    };
    let own_query = query.clone();
    let icon = run_blocking(move || load(&own_query)).await?;
    let name = query.image.as_ref().map(|path| format!(" {}", path.display())).unwrap_or_default();
    let search = ImageSearch { description: format!("the picture{name}"), icon, likeness };
    PixelSource::open(context, search, &query.placement(), query.pack).await
}

fn load(query: &ImageQuery) -> Result<Icon> {
    let image = decode_picture(query.image.as_deref(), query.data.clone(), MAX_FILE_BYTES)?;
    let picture = Picture::new(&image, image.width(), image.height()).map_err(explain)?;
    let icon = Icon::new(&picture).map_err(explain)?;
    icon.check(query.tolerance.unwrap_or(0)).map_err(explain)?;
    Ok(icon)
}

impl ImageSearch {
    fn places(&self, page: &Page<'_>, likeness: Likeness) -> Result<Vec<ImageMatch>> {
        let places = self.icon.find(&picture(page.frame)?, page.region, likeness, page.cancel).map_err(explain)?;
        Ok(places.into_iter().map(|place| ImageMatch::new(place.area, place.confidence, place.difference)).collect())
    }
}

impl Search for ImageSearch {
    const NOT_FOUND: ErrorCode = ErrorCode::ImageNotFound;

    fn describe(&self) -> String {
        self.description.clone()
    }

    fn characters(&self) -> Option<String> {
        None
    }

    fn candidates(&self, page: &Page<'_>, _: &Placing) -> Result<Vec<Target>> {
        Ok(self.places(page, self.likeness)?.into_iter().map(Target::from).collect())
    }

    fn near_misses(&self, page: &Page<'_>) -> Result<Vec<Target>> {
        let tolerance = if let Likeness::Within(tolerance) = self.likeness { tolerance } else { 0 };
        for wider in WIDER_TOLERANCES {
            // A tolerance that the picture's contrast does not allow ends the widening.
            let Ok(mut places) = self.places(page, Likeness::Within(tolerance.saturating_add(wider))) else { break };
            places.retain(|place| place.difference > tolerance);
            places.sort_by_key(|place| place.difference);
            if !places.is_empty() {
                return Ok(places.into_iter().map(Target::from).collect());
            }
        }
        Ok(Vec::new())
    }
}
