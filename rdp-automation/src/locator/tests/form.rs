//! A program with a field, a check box and a button, for the fake desktop. It can misbehave as real ones do.

use std::time::Duration;

use rdp_ocr::Line;
use rdp_ocr::controls::{Control, Kind, States, Value};

use super::fake::{SCREEN, is_ink, item};
use crate::{Point, Rect};

const FIELD: Rect = Rect::new(100, 20, 200, 24);
const MARK: Rect = Rect::new(10, 70, 14, 14);
const BUTTON: Rect = Rect::new(10, 120, 80, 24);

#[derive(Clone, Default)]
pub struct Form {
    pub text: String,
    pub is_checked: bool,
    pub is_disabled: bool,
    pub is_password: bool,
    /// It takes no input, as behind a modal dialog.
    pub is_deaf: bool,
    /// The field holds so many besides its text.
    pub unseen_spaces: usize,
    pub lacks_select_all: bool,
    /// The pixels do not tell the check box's state.
    pub is_blurred: bool,
    /// The check box looks mixed until it is clicked.
    pub looks_mixed: bool,
    pub longest: Option<usize>,
    pub reaction: Duration,
    /// All the keys that it got.
    pub keys: Vec<String>,
    pub is_focused: bool,
    pub is_selected: bool,
    /// Where a click has put the caret. Typing takes it to the end of the text, where it is not drawn.
    pub caret: Option<u32>,
}

impl Form {
    pub fn click(&mut self, at: Point) {
        if !self.is_deaf && !self.is_disabled {
            self.is_focused = FIELD.contains(at);
            self.caret = self.is_focused.then_some(at.x.unsigned_abs());
            self.is_selected = false;
            self.is_checked ^= MARK.contains(at);
            self.looks_mixed &= !MARK.contains(at);
        }
    }

    pub fn press(&mut self, chord: &str) {
        self.keys.push(chord.to_owned());
        match chord {
            "ctrl+a" if self.lacks_select_all => {}
            "ctrl+a" | "shift+home" => self.is_selected = self.is_focused,
            "backspace" if std::mem::take(&mut self.is_selected) => self.text.clear(),
            _ => self.is_selected = false,
        }
    }

    pub fn type_text(&mut self, text: &str) {
        self.keys.push(text.to_owned());
        if std::mem::take(&mut self.is_selected) {
            self.text.clear();
            self.unseen_spaces = 0;
        }
        self.caret = None;
        self.text += text;
        self.text.truncate(self.longest.unwrap_or(usize::MAX));
    }

    /// Its pixels, and what the finder of controls would make of those.
    pub fn drawn(&self) -> (Vec<u8>, Vec<Control>) {
        let mut pixels = vec![255; (SCREEN.width * SCREEN.height * 4) as usize];
        let mut paint = |area: Rect, shade: &dyn Fn(u32, u32) -> u8| {
            for (x, y) in area.columns().flat_map(|x| area.rows().map(move |y| (x, y))) {
                pixels[((y * SCREEN.width + x) * 4) as usize..][..3].fill(shade(x - area.x, y - area.y));
            }
        };
        let shown = if self.is_password { "*".repeat(self.text.len()) } else { self.text.clone() };
        let place = item(&shown, FIELD.x + 12, FIELD.y + 6).bounds;
        let paper = if self.is_selected { 150 } else { 255 };
        paint(Rect { height: 1, ..FIELD }, &|_, _| if self.is_focused { 0 } else { 180 });
        paint(place.grown(1), &|_, _| paper);
        paint(place, &|x, y| if y > 3 && y % 2 == 0 && is_ink(&shown, x, y) { 0 } else { paper });
        if let Some(x) = self.caret {
            paint(Rect::new(x, FIELD.y + 6, 1, 12), &|_, _| 0);
        }
        paint(MARK, &|_, _| if self.is_checked { 0 } else { 200 });
        paint(BUTTON, &|_, _| if self.is_disabled { 230 } else { 180 });

        let control = |kind, area, label: &str, x, y, states| Control {
            label: Some(Line::from_text(label, item(label, x, y).bounds)),
            states: States { is_disabled: Some(self.is_disabled), ..states },
            ..Control::new(kind, area)
        };
        let value = match shown.as_str() {
            "" => Value::Empty,
            _ if self.is_password => Value::Unknown,
            _ => Value::Text(Line::from_text(&shown, place)),
        };
        let of_field = States { is_password: Some(self.is_password), ..States::default() };
        let of_mark = States {
            is_checked: if self.looks_mixed { Some(false) } else { (!self.is_blurred).then_some(self.is_checked) },
            is_mixed: Some(self.looks_mixed),
            ..States::default()
        };
        let controls = vec![
            Control { value, ..control(Kind::Field, FIELD, "Company:", 10, 26, of_field) },
            control(Kind::CheckBox, MARK, "Urgent", 30, 71, of_mark),
            control(Kind::Button, BUTTON, "Post", 34, 126, States::default()),
        ];
        (pixels, controls)
    }
}
