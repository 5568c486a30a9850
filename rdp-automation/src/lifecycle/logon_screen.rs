//! Quoting the screen at which a logon stopped, since only that says why.

use crate::Error;

/// Adds the screen's text to an error, if it has a screen.
#[cfg(feature = "ocr")]
pub(crate) async fn quote(mut error: Error) -> Error {
    const MAX_QUOTED_CHARACTERS: usize = 500;
    let Some(screen) = error.take_screen() else { return error };
    let text = crate::ocr::read_without_fetching(screen).await.unwrap_or_default();
    let text = text.split_whitespace().collect::<Vec<_>>().join(" ");
    let text = text.chars().take(MAX_QUOTED_CHARACTERS).collect::<String>();
    if text.is_empty() {
        return error;
    }
    error.with_more(&format!("; the screen says {text:?}")).with_detail("screen_text", text)
}

#[cfg(not(feature = "ocr"))]
pub(crate) async fn quote(mut error: Error) -> Error {
    error.take_screen();
    error
}
