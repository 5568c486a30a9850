//! Finding a screen's controls in its pixels, each with its label, its value and its states.
//!
//! 1. `network` says of each cell of 4 by 4 pixels what kind of control it is in the middle of.
//! 2. `cells` joins those into shapes, and `boxes` fits those to the edges that are drawn.
//! 3. `contents` gives each shape the texts in it, and `labels` the text beside it that names it.
//! 4. `windows` follows the edges around each title, and `expanders` looks at what stands before each row.
//! 5. `second_look` asks the network again about each check box whose state is in doubt.
//!
//! ```no_run
//! use rdp_ocr::{Cancel, ModelSource, Models, Pack, Picture};
//!
//! let image = image::open("screen.png")?.into_rgba8();
//! let picture = Picture::new(&image, image.width(), image.height())?;
//! let cancel = Cancel::default();
//! let models = Models::new(ModelSource::from_env());
//! let lines = models.reader(Pack::Standard, &|_| {}, &cancel)?.read(&picture, picture.area(), &cancel)?;
//! for control in models.control_finder().find(&picture, &lines, picture.area(), &cancel)? {
//!     println!("{:?} {:?}", control.kind, control.name());
//! }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod bars;
mod boxes;
mod captions;
mod cells;
mod contents;
mod expanders;
mod frames;
mod greyness;
mod labels;
mod marks;
mod network;
mod second_look;
mod units;
mod values;
mod windows;

use self::cells::Cells;
pub use self::frames::{has_pane_border, runs_into_an_edge, upright_edges};
use self::network::Marker;
pub use self::windows::{covers, ends_at_a_bar};
use crate::net::Arithmetic;
use crate::runtime::on_pool;
use crate::{Cancel, Line, Picture, Rect, Result, layout};

/// What a control is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// A text that belongs to no control.
    Text,
    /// A push button.
    Button,
    /// A text field, or the text of a spin box.
    Field,
    /// A drop-down list, with or without a field.
    DropDown,
    /// The box of a check box.
    CheckBox,
    /// The circle of a radio button.
    RadioButton,
    /// A tab.
    Tab,
    /// An entry of a menu or a menu bar.
    MenuItem,
    /// A text in a row of a list or a table.
    ListItem,
    /// A text in a row of a tree.
    TreeItem,
    /// The heading of a column.
    Heading,
    /// What opens a row of a tree. It is given only as a part of its row.
    Expander,
    /// A scroll bar.
    ScrollBar,
    /// A window or a dialog, with its title as the label.
    Window,
    /// An icon in a tool bar.
    Icon,
}

/// What a control shows of itself. A state is `None` where the pixels do not tell it, or the control has no such state.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct States {
    /// For a check box or a radio button. It is false for one that is mixed.
    pub is_checked: Option<bool>,
    /// For a check box that is neither on nor off.
    pub is_mixed: Option<bool>,
    /// For a tab or a row.
    pub is_selected: Option<bool>,
    /// For a row with an expander.
    pub is_expanded: Option<bool>,
    /// Whether it is greyed out.
    pub is_disabled: Option<bool>,
    /// For a field.
    pub is_focused: Option<bool>,
    /// Whether a field shows dots in place of its text.
    pub is_password: Option<bool>,
    /// Whether a drop-down list has a field.
    pub is_editable: Option<bool>,
}

/// What a field or a drop-down list holds.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Value {
    /// The control has none, or something is drawn in it that was not read.
    #[default]
    Unknown,
    /// Nothing, or only a grey hint.
    Empty,
    /// Its lines, as one.
    Text(Line),
    /// The same where they reach its edges, so that there may be more.
    Part(Line),
}

/// A control, as the pixels show it.
#[derive(Clone, Debug, PartialEq)]
pub struct Control {
    /// What it is.
    pub kind: Kind,
    /// Its box. That of a check box or a radio button is only the mark.
    pub area: Rect,
    /// Its own text, or the one beside it that names it.
    pub label: Option<Line>,
    /// What it holds.
    pub value: Value,
    /// What it shows of itself.
    pub states: States,
    /// What opens a row of a tree.
    pub expander: Option<Rect>,
}

impl Control {
    /// One that has only its box so far.
    pub fn new(kind: Kind, area: Rect) -> Self {
        Self { kind, area, label: None, value: Value::Unknown, states: States::default(), expander: None }
    }

    /// The text of its label.
    pub fn name(&self) -> String {
        self.label.as_ref().map(Line::text).unwrap_or_default()
    }

    /// Its box together with its label's.
    pub fn extent(&self) -> Rect {
        self.label.as_ref().map_or(self.area, |label| label.area.union(self.area))
    }
}

/// Finds controls. Parts of a picture that it has seen before cost almost nothing.
pub struct ControlFinder {
    marker: Marker,
}

impl ControlFinder {
    pub(crate) fn new(arithmetic: Arithmetic) -> Self {
        Self { marker: Marker::new(arithmetic) }
    }

    /// The controls that reach into the rows of `area`, or whose labels do, in reading order.
    ///
    /// `lines` are the texts that were read there. Each of them is in the result, as a label, a value or a plain text.
    pub fn find(&self, picture: &Picture<'_>, lines: &[Line], area: Rect, cancel: &Cancel) -> Result<Vec<Control>> {
        picture.check(area)?;
        let wanted = Rect::spanning(picture.area().columns(), area.rows());
        // A label can stand above or under its field, and a field can be of any height.
        let reach =
            2 * lines.iter().filter(|line| line.area.overlaps(wanted)).map(|line| line.area.height).max().unwrap_or(0);
        let mut band = Rect::from_edges(0, wanted.y.saturating_sub(reach), wanted.width, wanted.bottom() + reach);
        let zoom = zoom_for(lines);
        let cells = loop {
            let cells = on_pool(|| self.marker.mark(picture, band.clipped_to(picture.area()), zoom, cancel))?;
            match cells.cut_off_by_its_rows(wanted.grown_by(0, reach), picture.area()) {
                Some(further) => band = band.union(further),
                None => break cells,
            }
        };
        let mut controls = describe(picture, lines, &cells);
        controls.retain(|control| control.extent().overlaps(wanted));
        on_pool(|| second_look::at_doubtful_marks(&self.marker, picture, &mut controls, zoom, cancel))?;
        // Those that share a label stay in this order.
        controls.sort_by_key(|control| control.area.x);
        layout::sort_for_reading(&mut controls, |control| {
            control.label.as_ref().map_or(control.area, |label| label.area)
        });
        Ok(controls)
    }

    /// Drops all that was seen.
    pub fn forget(&self) {
        self.marker.forget();
    }
}

/// A screen at about 200% is looked at in half its size, which is quicker and lets the network see further.
fn zoom_for(lines: &[Line]) -> u32 {
    const HEIGHT_AT_175_PERCENT: u32 = 19;
    if 2 * lines.iter().filter(|line| line.area.height >= HEIGHT_AT_175_PERCENT).count() > lines.len() { 2 } else { 1 }
}

fn describe(picture: &Picture<'_>, lines: &[Line], cells: &Cells) -> Vec<Control> {
    let mut controls = contents::controls_of(picture, lines, cells);
    bars::reconsider(picture, &mut controls);
    windows::find_among(picture, &mut controls);
    let mut controls = labels::assign(picture, controls);
    for control in &mut controls {
        contents::reconsider_as_button(picture, lines, control);
    }
    controls
}
