//! Reading the screen, and not reading it again while it stays the same.

use std::sync::Arc;

use parking_lot::Mutex;
use rdp_ocr::{Area, Line, Picture};

use crate::{Frame, Rect, Result, Session, models};

pub(super) struct Reading {
    pub frame: Frame,
    pub region: Rect,
    pub lines: Arc<[Line]>,
}

/// The last region that a session read, with the frame's number rather than its pixels.
#[derive(Default)]
pub(crate) struct LastReading(Mutex<Option<Remembered>>);

type Remembered = (u64, Rect, Arc<[Line]>);

pub(super) async fn look(session: &Session, region: Option<Rect>) -> Result<Reading> {
    models::reader().await?;
    let last = session.last_reading().0.lock().clone();
    let region = session.frame()?.bounds().resolve(region)?;
    let last = last.filter(|(_, read, _)| *read == region);
    let frame = session.connection().frame_since(last.as_ref().map_or(0, |(seq, ..)| *seq), region)?;
    let lines = match last {
        Some((.., lines)) if frame.damage().is_empty() => lines,
        _ => read(&frame, region).await?.into(),
    };
    *session.last_reading().0.lock() = Some((frame.seq(), region, lines.clone()));
    Ok(Reading { frame, region, lines })
}

pub(super) async fn read(frame: &Frame, Rect { x, y, width, height }: Rect) -> Result<Vec<Line>> {
    let (reader, frame) = (models::reader().await?, frame.clone());
    models::run_cancellable(move |cancel| {
        reader.read(&Picture::new(frame.pixels(), frame.width(), frame.height())?, Area { x, y, width, height }, cancel)
    })
    .await
}
