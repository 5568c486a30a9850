//! Reading all of a region: as lines, as text, or as a grid.

use rdp_ocr::Line;

use super::found::area;
use super::reading::{Eyes, picture};
use super::{Cell, Match};
use crate::call::operation;
use crate::models::{self, Pack, run_cancellable};
use crate::{Call, Deadline, Frame, Rect, Result, Seconds, Session};

impl Session {
    /// Reads every line on the screen.
    pub fn read_lines(&self) -> Call<ReadLines> {
        self.call(ReadLines::default())
    }

    /// Reads the screen as text.
    pub fn read_text(&self) -> Call<ReadText> {
        self.call(ReadText::default())
    }

    /// Reads the grid in a region as rows of cells.
    pub fn read_table(&self, region: Rect) -> Call<ReadTable> {
        self.call(ReadTable::default().region(region))
    }
}

/// Declares an operation that reads a region, and gives the words in it a shape.
macro_rules! reading {
    ($(#[doc = $summary:literal])+ pub struct $name:ident -> $output:ty = $shape:expr;) => {
        operation! {
            $(#[doc = $summary])+
            pub struct $name {
                /// Only the words whose middles are in this part of the desktop.
                region: Option<Rect> = None,
                /// The recognizer to use, if not the one that the models were loaded with.
                pack: Option<Pack> = None,
                /// How long reading the screen may take.
                timeout: Seconds = Seconds::new(120),
            }
            async fn run(self, session) -> $output {
                read(session, self.region, self.pack, self.timeout, $shape).await
            }
        }
    };
}

reading! {
    /// Reads every line on the screen, in reading order.
    pub struct ReadLines -> Vec<Match> = |_, lines| Ok(lines.iter().map(Match::whole).collect());
}

reading! {
    /// Reads the screen in reading order, with a line break between rows and a tab between texts that are side by side.
    pub struct ReadText -> String = |_, lines| Ok(rdp_ocr::layout::text(lines));
}

reading! {
    /// Reads a grid as rows, each with a cell for every column. The headings are a row like the others.
    pub struct ReadTable -> Vec<Vec<Cell>> = |frame, lines| {
        let cells = |row: Vec<rdp_ocr::Cell>| row.into_iter().map(|cell| Cell::new(cell.area, cell.text, cell.confidence)).collect();
        Ok(rdp_ocr::table(&picture(frame)?, lines).into_iter().map(cells).collect())
    };
}

async fn read<T: Send + 'static>(
    session: &Session,
    region: Option<Rect>,
    pack: Option<Pack>,
    timeout: Seconds,
    shape: fn(&Frame, Vec<Line>) -> Result<T>,
) -> Result<T> {
    let (eyes, frame) = (Eyes::open(session, pack, &[]).await?, session.frame()?);
    let reading = run_cancellable(move |cancel| {
        let (lines, region) = eyes.read(&frame, region, cancel)?;
        shape(&frame, lines.iter().filter_map(|line| line.within(area(region))).collect())
    });
    Deadline::after(timeout).limit("the screen to be read", reading).await
}

/// The text of a frame that belongs to no session. It fails if the models would have to be fetched.
pub(crate) async fn read_without_fetching(frame: Frame) -> Result<String> {
    const LIMIT: Seconds = Seconds::new(10);
    let reading = async {
        let reader = models::reader_at_hand().await?;
        let read = move |cancel: &_| {
            let lines = reader.read(&picture(&frame)?, area(frame.bounds()), cancel).map_err(models::explain)?;
            Ok(rdp_ocr::layout::text(lines))
        };
        run_cancellable(read).await
    };
    Deadline::after(LIMIT).limit("the screen to be read", reading).await
}
