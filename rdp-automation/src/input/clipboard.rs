//! The clipboard shared with the remote desktop. It lives in the session; the caller's own is never touched.

use std::path::PathBuf;

use rdp_core::ClipboardContent;
use schemars::JsonSchema;
use serde::Serialize;

use crate::operation::prelude::*;
use crate::{Blob, ClipboardStatus, Deadline, Delivery, Error, Seconds};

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
    let connection = session.connection();
    let deadline = Deadline::after(timeout);
    session.await_control(deadline).await?;
    let (seq, delivery) = connection.clipboard().set(content, deadline).await?;
    Ok(Copied { delivery, seq })
}

/// Replaces the content, and returns once the server has accepted it. Several forms of one thing can be given.
#[parameters(call)]
pub struct Set {
    /// Plain text. Its line breaks are sent as CRLF. Beside another format, an empty one is left out.
    pub text: Option<String>,
    /// An HTML fragment.
    pub html: Option<String>,
    /// The bytes of a PNG, JPEG or BMP file.
    pub image: Option<Blob>,
    /// Local files and folders, which are read when the remote side pastes them.
    pub files: Vec<PathBuf>,
    /// How long to wait for the server.
    #[default(Seconds::new(20))]
    pub timeout: Seconds,
}

impl Operation for Set {
    const METADATA: Metadata =
        Metadata::new("clipboard.set", Changes::Desktop, Screen::NotNeeded, Permission::AllTools)
            .positional(&["text?"])
            .private(&["text", "html"]);
    type Output = Copied;

    async fn run(self, session: &Session, (): ()) -> Result<Self::Output> {
        if self.text.is_none() && self.html.is_none() && self.image.is_none() && self.files.is_empty() {
            return Err(
                Error::invalid("give text, html, an image or files").with_hint("Use clear to empty the clipboard")
            );
        }
        let has_others = self.html.is_some() || self.image.is_some() || !self.files.is_empty();
        let text = self.text.filter(|text| !(text.is_empty() && has_others));
        let image = self.image.map(|image| image.to_vec());
        let content = ClipboardContent::default().text(text).html(self.html).files(self.files).image(image);
        replace(session, content, self.timeout).await
    }
}

/// Empties the clipboard.
#[parameters(call)]
pub struct Clear {
    /// How long to wait for the server.
    #[default(Seconds::new(20))]
    pub timeout: Seconds,
}

impl Operation for Clear {
    const METADATA: Metadata =
        Metadata::new("clipboard.clear", Changes::Desktop, Screen::NotNeeded, Permission::AllTools);
    type Output = Copied;

    async fn run(self, session: &Session, (): ()) -> Result<Self::Output> {
        replace(session, ClipboardContent::default(), self.timeout).await
    }
}

/// Tells what is on the clipboard, without fetching it.
#[parameters(call)]
pub struct Status {
    /// A clipboard `seq`: first waits for something newer to be copied. Take it before pressing ctrl+c.
    pub since: Option<u64>,
    /// How long to wait for the server.
    #[default(Seconds::new(20))]
    pub timeout: Seconds,
}

impl Operation for Status {
    const METADATA: Metadata =
        Metadata::new("clipboard.status", Changes::Nothing, Screen::NotNeeded, Permission::AllTools);
    type Output = ClipboardStatus;

    async fn run(self, session: &Session, (): ()) -> Result<Self::Output> {
        let deadline = Deadline::after(self.timeout);
        session.connection().clipboard().status(self.since, deadline).await
    }
}

/// Reads the text, if there is any, with line breaks as the remote side sent them.
#[parameters(call)]
pub struct GetText {
    /// A clipboard `seq`: first waits for something newer to be copied. Take it before pressing ctrl+c.
    pub since: Option<u64>,
    /// How long to wait for the server.
    #[default(Seconds::new(20))]
    pub timeout: Seconds,
}

impl Operation for GetText {
    const METADATA: Metadata =
        Metadata::new("clipboard.get", Changes::Nothing, Screen::NotNeeded, Permission::AllTools);
    type Output = Option<String>;

    async fn run(self, session: &Session, (): ()) -> Result<Self::Output> {
        let deadline = Deadline::after(self.timeout);
        session.connection().clipboard().text(self.since, deadline).await
    }
}

/// Reads the HTML fragment, if there is one.
#[parameters(call)]
pub struct GetHtml {
    /// A clipboard `seq`: first waits for something newer to be copied. Take it before pressing ctrl+c.
    pub since: Option<u64>,
    /// How long to wait for the server.
    #[default(Seconds::new(20))]
    pub timeout: Seconds,
}

impl Operation for GetHtml {
    const METADATA: Metadata =
        Metadata::new("clipboard.get_html", Changes::Nothing, Screen::NotNeeded, Permission::AllTools);
    type Output = Option<String>;

    async fn run(self, session: &Session, (): ()) -> Result<Self::Output> {
        let deadline = Deadline::after(self.timeout);
        session.connection().clipboard().html(self.since, deadline).await
    }
}

/// Reads the image, if there is one, as the bytes of a PNG file.
#[parameters(call)]
pub struct GetImage {
    /// A clipboard `seq`: first waits for something newer to be copied. Take it before pressing ctrl+c.
    pub since: Option<u64>,
    /// How long to wait for the server.
    #[default(Seconds::new(20))]
    pub timeout: Seconds,
}

impl Operation for GetImage {
    const METADATA: Metadata =
        Metadata::new("clipboard.get_image", Changes::Nothing, Screen::NotNeeded, Permission::AllTools);
    type Output = Option<Blob>;

    async fn run(self, session: &Session, (): ()) -> Result<Self::Output> {
        let deadline = Deadline::after(self.timeout);
        let image = session.connection().clipboard().image(self.since, deadline).await?;
        Ok(image.map(Blob::from))
    }
}

/// Saves the copied files and folders, and gives their new paths. It overwrites nothing, and a failure leaves
/// nothing behind.
#[parameters(call)]
pub struct GetFiles {
    /// The local folder to save into. It is created if need be.
    pub directory: PathBuf,
    /// A clipboard `seq`: first waits for something newer to be copied. Take it before pressing ctrl+c.
    pub since: Option<u64>,
    /// How long the whole transfer may take.
    #[default(Seconds::new(300))]
    pub timeout: Seconds,
}

impl Operation for GetFiles {
    const METADATA: Metadata =
        Metadata::new("clipboard.get_files", Changes::LocalFiles, Screen::NotNeeded, Permission::FilesAndAllTools)
            .positional(&["directory"]);
    type Output = Vec<PathBuf>;

    async fn run(self, session: &Session, (): ()) -> Result<Self::Output> {
        session.connection().clipboard().save_files(&self.directory, self.since, Deadline::after(self.timeout)).await
    }
}
