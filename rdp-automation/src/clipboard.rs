//! The clipboard shared with the remote desktop. It lives in the session; the caller's own is never touched.

use std::path::PathBuf;

use rdp_core::ClipboardContent;
use schemars::JsonSchema;
use serde::Serialize;

use crate::call::operation;
use crate::{Blob, Call, ClipboardStatus, Deadline, Delivery, Error, Result, Seconds, Session};

/// A session's clipboard, from [`Session::clipboard`].
#[derive(Clone, Copy, Debug)]
pub struct Clipboard<'a>(&'a Session);

impl Session {
    /// The clipboard.
    pub fn clipboard(&self) -> Clipboard<'_> {
        Clipboard(self)
    }
}

impl Clipboard<'_> {
    /// Reads the text.
    pub fn get(self) -> Call<GetText> {
        self.0.call(GetText::default())
    }

    /// Reads the HTML fragment.
    pub fn get_html(self) -> Call<GetHtml> {
        self.0.call(GetHtml::default())
    }

    /// Reads the image, as a PNG file.
    pub fn get_image(self) -> Call<GetImage> {
        self.0.call(GetImage::default())
    }

    /// Saves the copied files into a local folder.
    pub fn get_files(self, directory: impl Into<PathBuf>) -> Call<GetFiles> {
        self.0.call(GetFiles::default().directory(directory.into()))
    }

    /// Replaces the content with text. The call's options add other forms of it.
    pub fn set(self, text: impl Into<String>) -> Call<Set> {
        self.0.call(Set::default().text(text.into()))
    }

    /// Replaces the content with an HTML fragment.
    pub fn set_html(self, html: impl Into<String>) -> Call<Set> {
        self.0.call(Set::default().html(html.into()))
    }

    /// Replaces the content with a PNG, JPEG or BMP file's picture.
    pub fn set_image(self, file: impl Into<Blob>) -> Call<Set> {
        self.0.call(Set::default().image(file.into()))
    }

    /// Replaces the content with local files and folders.
    pub fn set_files(self, paths: impl IntoIterator<Item: Into<PathBuf>>) -> Call<Set> {
        self.0.call(Set::default().files(paths.into_iter().map(Into::into).collect::<Vec<_>>()))
    }

    /// Empties it.
    pub fn clear(self) -> Call<Clear> {
        self.0.call(Clear::default())
    }

    /// Tells what is on it, without fetching that.
    pub fn status(self) -> Call<Status> {
        self.0.call(Status::default())
    }
}

/// The result of changing the clipboard.
#[derive(Clone, Copy, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Copied {
    /// `verified` if programs are known to be able to paste such content, and otherwise `delivered`.
    pub delivery: Delivery,
    /// The clipboard's new `seq`.
    pub seq: u64,
}

async fn replace(session: &Session, content: ClipboardContent, timeout: Seconds) -> Result<Copied> {
    let (connection, deadline) = (session.connection(), Deadline::after(timeout));
    session.await_control(deadline).await?;
    let (seq, delivery) = connection.clipboard().set(content, deadline).await?;
    Ok(Copied { delivery, seq })
}

operation! {
    /// Replaces the content, and returns once the server has accepted it. Several forms of one thing can be given.
    pub struct Set {
        /// Plain text. Its line breaks are sent as CRLF. Beside another format, an empty one is left out.
        text: Option<String> = None,
        /// An HTML fragment.
        html: Option<String> = None,
        /// The bytes of a PNG, JPEG or BMP file.
        image: Option<Blob> = None,
        /// Local files and folders, which are read when the remote side pastes them.
        files: Vec<PathBuf> = Vec::new(),
        /// How long to wait for the server.
        timeout: Seconds = Seconds::new(20),
    }
    async fn run(self, session) -> Copied {
        if self.text.is_none() && self.html.is_none() && self.image.is_none() && self.files.is_empty() {
            return Err(Error::invalid("give text, html, an image or files").with_hint("Use clear to empty the clipboard"));
        }
        let has_others = self.html.is_some() || self.image.is_some() || !self.files.is_empty();
        let text = self.text.filter(|text| !(text.is_empty() && has_others));
        let content = ClipboardContent::default().text(text).html(self.html).files(self.files);
        replace(session, content.image(self.image.map(|image| image.to_vec())), self.timeout).await
    }
}

operation! {
    /// Empties the clipboard.
    pub struct Clear {
        /// How long to wait for the server.
        timeout: Seconds = Seconds::new(20),
    }
    async fn run(self, session) -> Copied {
        replace(session, ClipboardContent::default(), self.timeout).await
    }
}

macro_rules! clipboard_read {
    (#[doc = $summary:literal] $name:ident -> $output:ty, $method:ident, $convert:expr) => {
        operation! {
            #[doc = $summary]
            pub struct $name {
                /// A clipboard `seq`: first waits for something newer to be copied. Take it before pressing ctrl+c.
                since: Option<u64> = None,
                /// How long to wait for the server.
                timeout: Seconds = Seconds::new(20),
            }
            async fn run(self, session) -> $output {
                session.connection().clipboard().$method(self.since, Deadline::after(self.timeout)).await.map($convert)
            }
        }
    };
}

clipboard_read! {
    /// Tells what is on the clipboard, without fetching it.
    Status -> ClipboardStatus, status, std::convert::identity
}

clipboard_read! {
    /// Reads the text, if there is any, with line breaks as the remote side sent them.
    GetText -> Option<String>, text, std::convert::identity
}

clipboard_read! {
    /// Reads the HTML fragment, if there is one.
    GetHtml -> Option<String>, html, std::convert::identity
}

clipboard_read! {
    /// Reads the image, if there is one, as the bytes of a PNG file.
    GetImage -> Option<Blob>, image, |image| image.map(Blob::from)
}

operation! {
    /// Saves the copied files and folders, and gives their new paths. It overwrites nothing, and a failure leaves
    /// nothing behind.
    pub struct GetFiles {
        /// The local folder to save into. It is created if need be.
        directory: PathBuf = PathBuf::new(),
        /// A clipboard `seq`: first waits for something newer to be copied. Take it before pressing ctrl+c.
        since: Option<u64> = None,
        /// How long the whole transfer may take.
        timeout: Seconds = Seconds::new(300),
    }
    async fn run(self, session) -> Vec<PathBuf> {
        session.connection().clipboard().save_files(&self.directory, self.since, Deadline::after(self.timeout)).await
    }
}
