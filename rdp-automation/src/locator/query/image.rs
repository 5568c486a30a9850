//! Describing a picture on the screen, such as an icon.

use std::path::PathBuf;

use super::{Anchor, AnyQuery, Kind, Placement, Pointable, anchors};
use crate::Rect;
use crate::found::{ImageMatch, Target};
use crate::locator::{ImageLocator, Locator};
use crate::ocr::models::Pack;
use crate::operation::prelude::*;
use crate::operation::{Blob, Subject};

/// Describes a picture on the screen. It is looked up afresh on every use.
#[parameters(locator)]
pub struct ImageQuery {
    /// A PNG, BMP or JPEG file, at most 512 pixels a side. Pixels that are not opaque match anything.
    #[no_setter]
    pub image: Option<PathBuf>,
    /// The file's bytes, instead of its path.
    #[no_setter]
    pub data: Option<Blob>,
    /// How far any colour channel of any pixel may differ, out of 255. A lossy connection needs about 60.
    /// By default, the picture's colours may differ slightly, and its background may be highlighted.
    pub tolerance: Option<u8>,
    /// Also finds it at any size from 50 to 300%. This does not go with `tolerance`.
    pub any_scale: bool,
    /// Only matches whose middles are in this part of the desktop.
    pub region: Option<Rect>,
    /// Only matches inside the one match of this locator, such as a dialog.
    pub within: Option<AnyQuery>,
    /// Only the match nearest to this text or locator, and never one in another row of its list.
    pub near: Anchor,
    /// Only matches in the row of this text or locator, to its right.
    pub right_of: Anchor,
    /// Only matches under this text or locator.
    pub below: Anchor,
    /// The most pixels between a match and those anchors. By default 200 for `near` off its row, and otherwise any.
    pub max_distance: Option<u32>,
    /// Picks one of several matches, counted from 0: in reading order, or outwards from the anchor.
    pub index: Option<usize>,
    /// The recognizer to use. By default the script of the texts decides.
    pub pack: Option<Pack>,
}

impl Session {
    /// Describes a picture to find, from a PNG, BMP or JPEG file.
    ///
    /// ```no_run
    /// # async fn run(session: rdp_automation::Session) -> rdp_automation::Result<()> {
    /// session.locate_image("bin.png").near("Order 17").click().await?;
    /// # Ok(())
    /// # }
    /// ```
    pub fn locate_image(&self, path: impl Into<PathBuf>) -> ImageLocator {
        Locator::new(self, ImageQuery::default().image(path.into()))
    }

    /// The same from the file's bytes.
    pub fn locate_image_data(&self, data: impl Into<Blob>) -> ImageLocator {
        Locator::new(self, ImageQuery::default().data(data.into()))
    }
}

impl ImageQuery {
    pub(crate) fn placement(&self) -> Placement {
        Placement {
            region: self.region,
            within: self.within.clone(),
            anchors: anchors(&self.right_of, &self.below, &self.near),
            max_distance: self.max_distance,
            index: self.index,
        }
    }
}

impl Subject for ImageQuery {
    const GROUP: Option<&'static str> = Some("locate_image");
    const POSITIONAL: &'static [&'static str] = &["image?"];
    const UNUSED_PARAMETERS: &'static [&'static str] = &["input", "idempotency_key"];
}

impl From<ImageQuery> for AnyQuery {
    fn from(query: ImageQuery) -> Self {
        Self::LocateImage(query.into())
    }
}

impl Kind for ImageQuery {
    type Found = ImageMatch;

    fn found(target: Target) -> ImageMatch {
        target.image.expect("a search for a picture finds pictures")
    }
}

impl Pointable for ImageQuery {
    type Acted = ImageMatch;

    fn acted(target: Target) -> Self::Acted {
        Self::found(target)
    }
}
