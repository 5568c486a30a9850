//! Checking a caller's region.

use crate::{Error, Rect, Result};

/// A caller's region, checked to lie wholly inside the screen. Without one, it is the whole screen.
pub fn checked_region(screen: Rect, region: Option<Rect>) -> Result<Rect> {
    let Some(region) = region else { return Ok(screen) };
    if screen.intersection(region) != Some(region) {
        let message =
            format!("the region {region} is empty or not inside the {}x{} screen", screen.width, screen.height);
        return Err(Error::invalid(message));
    }
    Ok(region)
}
