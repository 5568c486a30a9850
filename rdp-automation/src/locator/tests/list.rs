//! A program with a long table, for the fake desktop. It can be as late and as uneven as real ones on a busy machine.

use std::time::Duration;

use rdp_ocr::Line;
use rdp_ocr::controls::{Control, Kind};
use tokio::sync::mpsc;
use tokio::time::sleep;

use super::fake::{Fake, is_ink, item};
use crate::Rect;

const SCREEN: Rect = Rect::new(0, 0, 160, 420);
const PANE: Rect = Rect::new(0, 20, 140, 360);
const SCROLL_BAR: Rect = Rect::new(144, 20, 12, 360);
const ROW_HEIGHT: u32 = 20;
pub const HEADING: &str = "Invoice";

#[derive(Clone, Debug)]
pub struct List {
    pub rows: Vec<String>,
    pub pixels_per_notch: i32,
    /// How far it has scrolled at first.
    pub offset: u32,
    /// The headings stand alone for this long.
    pub loading_time: Duration,
    /// As in GTK, the first turn after the pointer has come in does nothing.
    pub loses_its_first_turn: bool,
    /// As in GTK, the first notch back from an end does nothing.
    pub sticks_to_its_ends: bool,
    /// As in Firefox, it shows a place on the way before the one that it scrolls to.
    pub glides: bool,
    /// As with xrdp, each picture is drawn at once but arrives from the bottom up. Otherwise it is drawn from the top down.
    pub arrives_upwards: bool,
    /// The program or its server stops for up to this long, at moments that the seed decides.
    pub longest_stall: Duration,
    pub seed: u64,
}

/// Random numbers that are the same in each run.
pub struct Dice(pub u64);

impl Dice {
    pub fn below(&mut self, limit: u32) -> u32 {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (self.0 >> 33) as u32 % limit
    }
}

impl List {
    pub fn of(count: u32) -> Self {
        Self {
            rows: (0..count).map(|number| format!("{:08}", (number + 1) * 7_654_321 % 100_000_000)).collect(),
            pixels_per_notch: 60,
            offset: 0,
            loading_time: Duration::ZERO,
            loses_its_first_turn: false,
            sticks_to_its_ends: false,
            glides: false,
            arrives_upwards: false,
            longest_stall: Duration::ZERO,
            seed: 0,
        }
    }

    pub fn furthest_offset(&self) -> u32 {
        (self.rows.len() as u32 * ROW_HEIGHT).saturating_sub(PANE.height)
    }

    pub async fn open(self) -> Fake {
        let fake = Fake::showing(&[], false).await;
        let (wheel, turns) = mpsc::unbounded_channel();
        fake.state().wheel = Some(wheel);
        Self::of(0).draw(&fake, |_| 0);
        let is_loaded_at_once = self.loading_time.is_zero();
        tokio::spawn(self.run(fake.clone(), turns));
        if is_loaded_at_once {
            sleep(Duration::from_secs(10)).await;
        }
        fake
    }

    /// Takes each notch in order. It draws after some of them, and always when no more are waiting.
    async fn run(self, fake: Fake, mut notches: mpsc::UnboundedReceiver<i32>) {
        let mut dice = Dice(self.seed);
        let mut offset = self.offset;
        let mut shown = offset;
        let mut notch_in_vain = None;
        sleep(self.loading_time).await;
        self.draw(&fake, |_| offset);
        if self.loses_its_first_turn {
            notches.recv().await;
        }
        while let Some(notch) = notches.recv().await {
            if offset == shown && dice.below(1 + notches.len() as u32) == 0 {
                self.maybe_stall(&mut dice).await;
            }
            if notch_in_vain.take() != Some(-notch) {
                let before = offset;
                offset = offset.saturating_add_signed(notch * self.pixels_per_notch).min(self.furthest_offset());
                notch_in_vain = (self.sticks_to_its_ends && offset == before).then_some(notch);
            }
            if offset != shown && (notches.is_empty() || dice.below(3) == 0) {
                if self.glides {
                    shown = (3 * shown + offset) / 4;
                    self.draw(&fake, |_| shown);
                    self.maybe_stall(&mut dice).await;
                }
                self.draw_in_two_parts(&fake, shown, offset, &mut dice).await;
                shown = offset;
            }
        }
    }

    async fn draw_in_two_parts(&self, fake: &Fake, shown: u32, offset: u32, dice: &mut Dice) {
        let torn_at = PANE.y + (1 + dice.below(PANE.height / ROW_HEIGHT)) * ROW_HEIGHT - offset % ROW_HEIGHT;
        fake.state().is_sending = self.arrives_upwards;
        self.draw(fake, |y| if (y < torn_at) == self.arrives_upwards { shown } else { offset });
        self.maybe_stall(dice).await;
        self.draw(fake, |_| offset);
        fake.state().is_sending = false;
    }

    async fn maybe_stall(&self, dice: &mut Dice) {
        let share = if dice.below(4) == 0 { dice.below(100) } else { 0 };
        sleep(Duration::from_millis(2) + self.longest_stall * share / 100).await;
    }

    /// `offset_at` tells how far the table has scrolled in each row of the picture.
    fn draw(&self, fake: &Fake, offset_at: impl Fn(u32) -> u32) {
        let control = |kind, text: &str, y: u32| Control {
            label: Some(Line::from_text(text, item(text, 10, y + 4).bounds)),
            ..Control::new(kind, Rect { y, height: ROW_HEIGHT, ..PANE })
        };
        let mut controls = vec![control(Kind::Heading, HEADING, 0)];
        let mut pixels = vec![255; (SCREEN.width * SCREEN.height * 4) as usize];
        for y in 0..PANE.bottom() {
            let in_table = y.checked_sub(PANE.y).map(|y| y + offset_at(y + PANE.y));
            let text = in_table.map_or(Some(HEADING), |y| self.rows.get((y / ROW_HEIGHT) as usize).map(String::as_str));
            let (Some(text), in_row @ 4..16) = (text, in_table.unwrap_or(y) % ROW_HEIGHT) else { continue };
            let place = item(text, 10, y).bounds;
            for x in place.columns().filter(|x| is_ink(text, x - place.x, in_row)) {
                pixels[((y * SCREEN.width + x) * 4) as usize..][..3].fill(0);
            }
            if in_table.is_some() && in_row == 4 && place.bottom() <= PANE.bottom() {
                let is_torn = offset_at(y) != offset_at(place.bottom() - 1);
                controls.push(control(Kind::ListItem, if is_torn { "misread" } else { text }, y - 4));
            }
        }
        if self.furthest_offset() > 0 {
            controls.push(Control::new(Kind::ScrollBar, SCROLL_BAR));
        }
        fake.show_controls(&pixels, SCREEN, controls);
    }
}
