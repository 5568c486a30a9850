//! Finding a picture by comparing pixels.

use rdp_core::run_blocking;
use rdp_ocr::{Icon, Picture};

use super::pixels::{Page, PixelSource, Search};
use super::text_anchors::Placing;
use crate::found::{ImageMatch, Target};
use crate::locator::{Context, ImageQuery};
use crate::ocr::models::explain;
use crate::ocr::{decode_picture, picture};
use crate::{ErrorCode, Result};

const MAX_FILE_BYTES: usize = 16 << 20;
/// How much the tolerance is widened, step by step, in search of near misses.
const WIDER_TOLERANCES: [u8; 4] = [16, 48, 80, 112];

pub(super) struct ImageSearch {
    description: String,
    icon: Icon,
    tolerance: u8,
}

pub(super) async fn open(context: &Context, query: &ImageQuery) -> Result<PixelSource<ImageSearch>> {
    let own_query = query.clone();
    let icon = run_blocking(move || load(&own_query)).await?;
    let name = query.image.as_ref().map(|path| format!(" {}", path.display())).unwrap_or_default();
    let search = ImageSearch { description: format!("the picture{name}"), icon, tolerance: query.tolerance };
    PixelSource::open(context, search, &query.placement(), query.pack).await
}

fn load(query: &ImageQuery) -> Result<Icon> {
    let image = decode_picture(query.image.as_deref(), query.data.clone(), MAX_FILE_BYTES)?;
    let picture = Picture::new(&image, image.width(), image.height()).map_err(explain)?;
    let icon = Icon::new(&picture).map_err(explain)?;
    icon.check(query.tolerance).map_err(explain)?;
    Ok(icon)
}

impl ImageSearch {
    fn places(&self, page: &Page<'_>, tolerance: u8) -> Result<Vec<ImageMatch>> {
        let places = self.icon.find(&picture(page.frame)?, page.region, tolerance, page.cancel).map_err(explain)?;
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
        Ok(self.places(page, self.tolerance)?.into_iter().map(Target::from).collect())
    }

    fn near_misses(&self, page: &Page<'_>) -> Result<Vec<Target>> {
        for wider in WIDER_TOLERANCES {
            // A tolerance that the picture's contrast does not allow ends the widening.
            let Ok(mut places) = self.places(page, self.tolerance.saturating_add(wider)) else { break };
            places.retain(|place| place.difference > self.tolerance);
            places.sort_by_key(|place| place.difference);
            if !places.is_empty() {
                return Ok(places.into_iter().map(Target::from).collect());
            }
        }
        Ok(Vec::new())
    }
}
