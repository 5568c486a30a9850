//! Reading all of a region: as lines, as text, or as a grid.

use rdp_ocr::Line;

use super::pattern::{Matching, Pattern, whole_line};
use super::reading::{ReadsText as _, TextReader, picture, read_in_all_scripts};
use crate::found::{Cell, Match};
use crate::ocr::models::{self, Pack, run_cancellable};
use crate::operation::Progress;
use crate::operation::prelude::*;
use crate::{Deadline, Frame, Rect, Seconds};

impl Session {
    /// Reads every line on the screen.
    pub fn read_lines(&self) -> Call<ReadLines> {
        self.call(ReadLines::default())
    }

    /// Reads the screen as text.
    ///
    /// ```no_run
    /// # async fn run(session: rdp_automation::Session) -> rdp_automation::Result<()> {
    /// let status = session.read_text().region(rdp_automation::Rect::new(0, 770, 1280, 30)).await?;
    /// # Ok(())
    /// # }
    /// ```
    pub fn read_text(&self) -> Call<ReadText> {
        self.call(ReadText::default())
    }

    /// Reads the grid in a region as rows of cells.
    pub fn read_table(&self, region: Rect) -> Call<ReadTable> {
        self.call(ReadTable::default().region(region))
    }
}

/// Reads every line on the screen, in reading order.
#[parameters(call)]
pub struct ReadLines {
    /// Only the words whose middles are in this part of the desktop.
    pub region: Option<Rect>,
    /// The recognizer to use, if not the one that the models were loaded with.
    pub pack: Option<Pack>,
    /// How long reading the screen may take.
    #[default(Seconds::new(120))]
    pub timeout: Seconds,
}

impl Operation for ReadLines {
    const METADATA: Metadata =
        Metadata::new("read_lines", Changes::Nothing, Screen::Needed, Permission::AllTools).positional(&["region?"]);
    type Output = Vec<Match>;

    async fn run(self, session: &Session, (): ()) -> Result<Self::Output> {
        read(session, self.region, self.pack, self.timeout, |_, lines| Ok(lines.iter().map(whole_line).collect())).await
    }
}

/// Reads the screen in reading order, with a line break between rows and a tab between texts that are side by side.
#[parameters(call)]
pub struct ReadText {
    /// Only the words whose middles are in this part of the desktop.
    pub region: Option<Rect>,
    /// The recognizer to use, if not the one that the models were loaded with.
    pub pack: Option<Pack>,
    /// How long reading the screen may take.
    #[default(Seconds::new(120))]
    pub timeout: Seconds,
}

impl Operation for ReadText {
    const METADATA: Metadata =
        Metadata::new("read_text", Changes::Nothing, Screen::Needed, Permission::AllTools).positional(&["region?"]);
    type Output = String;

    async fn run(self, session: &Session, (): ()) -> Result<Self::Output> {
        read(session, self.region, self.pack, self.timeout, |_, lines| Ok(rdp_ocr::layout::text(lines))).await
    }
}

/// Reads a grid as rows, each with a cell for every column. The headings are a row like the others.
#[parameters(call)]
pub struct ReadTable {
    /// Only the words whose middles are in this part of the desktop.
    pub region: Option<Rect>,
    /// The recognizer to use, if not the one that the models were loaded with.
    pub pack: Option<Pack>,
    /// How long reading the screen may take.
    #[default(Seconds::new(120))]
    pub timeout: Seconds,
}

impl Operation for ReadTable {
    const METADATA: Metadata =
        Metadata::new("read_table", Changes::Nothing, Screen::Needed, Permission::AllTools).positional(&["region?"]);
    type Output = Vec<Vec<Cell>>;

    async fn run(self, session: &Session, (): ()) -> Result<Self::Output> {
        read(session, self.region, self.pack, self.timeout, as_table).await
    }
}

fn as_table(frame: &Frame, lines: Vec<Line>) -> Result<Vec<Vec<Cell>>> {
    let cell = |cell: rdp_ocr::Cell| Cell::new(cell.area, cell.text, cell.confidence, cell.is_clipped);
    let rows = rdp_ocr::table(&picture(frame)?, lines);
    Ok(rows.into_iter().map(|row| row.into_iter().map(cell).collect()).collect())
}

async fn read<T: Send + 'static>(
    session: &Session,
    region: Option<Rect>,
    pack: Option<Pack>,
    timeout: Seconds,
    shape: fn(&Frame, Vec<Line>) -> Result<T>,
) -> Result<T> {
    let reader = TextReader::open(session, pack, "").await?;
    let frame = session.frame()?;
    let region = rdp_core::checked_region(frame.bounds(), region)?;
    let shown = frame.clone();
    let read = move |cancel: &_| {
        let lines = reader.read(&shown, region, cancel)?;
        Ok(lines.iter().filter_map(|line| line.within(region)).collect())
    };
    let progress = Progress::until(Deadline::after(timeout));
    let lines = read_in_all_scripts("the screen to be read", &progress, read).await?;
    progress.deadline().limit("the lines to be arranged", run_cancellable(move |_| shape(&frame, lines))).await
}

/// Every place at which a text stands at this moment.
pub(crate) async fn find_now(session: &Session, text: &str) -> Result<Vec<Match>> {
    let pattern = Pattern::new(text, Matching::default())?;
    let reader = TextReader::open(session, None, &String::from_iter(pattern.characters())).await?;
    let frame = session.frame()?;
    let search = move |cancel: &_| {
        let lines = reader.read(&frame, frame.bounds(), cancel)?;
        Ok(lines.iter().flat_map(|line| pattern.matches(line)).collect())
    };
    run_cancellable(search).await
}

/// The text of a frame that belongs to no session.
pub(crate) async fn read_without_fetching(frame: Frame) -> Result<String> {
    const LIMIT: Seconds = Seconds::new(10);
    let reading = run_cancellable(move |cancel| {
        let lines = models::builtin_reader()?.read(&picture(&frame)?, frame.bounds(), cancel);
        lines.map(rdp_ocr::layout::text).map_err(models::explain)
    });
    Deadline::after(LIMIT).limit("the screen to be read", reading).await
}
