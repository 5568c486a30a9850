//! The help that typing can get from the layer above, which has OCR and the agent.

use futures_util::future::BoxFuture;

use crate::input::gesture::Gesture;
use crate::input::keys::Scancode;
use crate::input::layout::{Layout, LayoutName, Stroke, Symbol};
use crate::{Connection, Deadline, Frame, Rect, Result};

/// Releases of xkb, and people, change a key or two of a layout.
const MAX_ODD_KEYS: usize = 3;

/// What can read the screen, and what can act from inside the desktop.
pub trait Assistant: Send + Sync {
    /// What the desktop's keys give now. `None` without an agent that can tell.
    fn keymap(&self, deadline: Deadline) -> BoxFuture<'_, Option<Keymap>>;

    /// Has the agent enter text that holds no control character.
    fn enter<'a>(&'a self, text: &'a str, deadline: Deadline) -> BoxFuture<'a, Result<()>>;

    /// The characters that are drawn in the regions, line by line. `None` if nothing can read them.
    fn read(&self, frame: Frame, regions: Vec<Rect>, deadline: Deadline) -> BoxFuture<'_, Option<String>>;
}

/// What a desktop's keys give, by the agent's report.
#[derive(Clone, Debug)]
pub struct Keymap {
    /// Each scancode with its character alone and with Shift. A dead key has none.
    pub keys: Vec<(u16, [Option<char>; 2])>,
    /// Whether [`Assistant::enter`] works.
    pub can_enter_text: bool,
}

impl Connection {
    /// The name of the known layout that these keys follow, if any. Of several equal ones it is the session's own.
    pub fn layout_of(&self, keymap: &Keymap) -> Option<&'static str> {
        let nearest = keymap.nearest_layout(self.keyboard.lock().layout, self.server.is_windows());
        (keymap.differences(nearest).count() <= MAX_ODD_KEYS).then_some(nearest.name.as_str())
    }
}

impl Keymap {
    fn nearest_layout(&self, preferred: &'static Layout, is_windows: bool) -> &'static Layout {
        if self.differences(preferred).next().is_none() {
            return preferred;
        }
        let layouts = [preferred].into_iter().chain(LayoutName::all().map(|name| Layout::load(name, is_windows)));
        layouts.min_by_key(|layout| self.differences(layout).count()).unwrap_or(preferred)
    }

    /// The strokes that give something else than they do on a layout.
    fn differences(&self, layout: &Layout) -> impl Iterator<Item = Stroke> {
        let strokes = self.keys.iter().flat_map(|(code, [plain, shifted])| {
            [(Stroke::from(Scancode(*code)), *plain), (Stroke::shifted(Scancode(*code)), *shifted)]
        });
        let differs = |(stroke, actual): &(Stroke, Option<char>)| match layout.symbol(*stroke) {
            Some(Symbol::Character(character)) => *actual != Some(character),
            Some(Symbol::Dead(_)) | None => actual.is_some(),
        };
        strokes.filter(differs).map(|(stroke, _)| stroke)
    }

    /// Whether the strokes give here what they give on the layout. The report leaves out what AltGr and dead keys
    /// make, so those are believed only if the rest is that layout.
    pub(super) fn agrees_on(&self, layout: &Layout, strokes: &[Stroke]) -> bool {
        let is_reported = matches!(strokes, [stroke] if !stroke.keys().contains(&Scancode::ALT_GR));
        let mut differences = self.differences(layout).enumerate();
        differences.all(|(count, odd)| !strokes.contains(&odd) && (is_reported || count < MAX_ODD_KEYS))
    }
}

impl Gesture {
    /// Asks the agent what the keys give, and from now on chooses keys by the layout that is nearest to that.
    pub(in crate::input) async fn follow_keymap(&self) -> Option<Keymap> {
        let keymap = self.assistant.as_ref()?.keymap(self.deadline).await?;
        let mut keyboard = self.connection.keyboard.lock();
        let nearest = keymap.nearest_layout(keyboard.layout, self.connection.server.is_windows());
        keyboard.adopt(nearest);
        Some(keymap)
    }
}
