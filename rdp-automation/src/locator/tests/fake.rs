//! A desktop that exists only in memory. The real sources run against it, in virtual time.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::BoxFuture;
use parking_lot::Mutex;
use rdp_agent_protocol::ui::{self as wire, ActionMethod, ElementAction, ElementState, Role, WindowKind};
use rdp_core::{Change, Framebuffer};
use rdp_ocr::controls::{Control, Kind, Value};
use rdp_ocr::{Cancel, Line, Picture};
use rdp_types::anchor;
use tokio::sync::{mpsc, watch};
use tokio::time::{Instant, sleep, timeout_at};

use super::form::Form;
use crate::found::{Element, UiAction, Window};
use crate::locator::backend::{Agent, Backend, Elements, Input};
use crate::locator::popups::Popups;
use crate::locator::{Context, LastMove};
use crate::ocr::ReadsText;
use crate::ocr::models::Pack;
use crate::operation::{Progress, Request};
use crate::{Deadline, Direction, Error, ErrorCode, Frame, Point, Rect, Result};

pub const SCREEN: Rect = Rect::new(0, 0, 480, 200);
const GLYPH_WIDTH: u32 = 8;
const GLYPH_HEIGHT: u32 = 12;

/// Something that every source can find: a text, a picture of that text, an element and a window.
#[derive(Clone, Debug)]
pub struct Item {
    pub text: String,
    pub bounds: Rect,
    pub is_disabled: bool,
    /// It is drawn inverted up to this column, and OCR misses it.
    pub bar_edge: Option<u32>,
}

pub fn item(text: &str, x: u32, y: u32) -> Item {
    let bounds = Rect::new(x, y, GLYPH_WIDTH * text.len() as u32, GLYPH_HEIGHT);
    Item { text: text.to_owned(), bounds, is_disabled: false, bar_edge: None }
}

/// Whether a pixel of a text is ink. Each character has a pattern of its own.
pub fn is_ink(text: &str, x: u32, y: u32) -> bool {
    let character = u32::from(text.as_bytes()[(x / GLYPH_WIDTH) as usize]);
    // Any hash would do. This one mixes the character and the position, and takes the top bit.
    let noise = (character * 977 + x % GLYPH_WIDTH * 131 + y * 31).wrapping_mul(2_654_435_761);
    (noise ^ noise >> 15).wrapping_mul(2_246_822_519) >> 31 == 1
}

/// A PNG file of a text.
pub fn picture_of(text: &str) -> Vec<u8> {
    let Rect { width, height, .. } = item(text, 0, 0).bounds;
    let picture = image::GrayImage::from_fn(width, height, |x, y| [if is_ink(text, x, y) { 0 } else { 255 }].into());
    let mut file = std::io::Cursor::new(Vec::new());
    picture.write_to(&mut file, image::ImageFormat::Png).unwrap();
    file.into_inner()
}

#[derive(Default)]
pub struct State {
    framebuffer: Framebuffer,
    items: Vec<Item>,
    lines: HashMap<u64, Arc<[Line]>>,
    controls: HashMap<u64, Vec<Control>>,
    /// A program that takes the place of the items.
    pub form: Option<Form>,
    /// Where each notch of the wheel goes, as 1 for down and -1 for up.
    pub wheel: Option<mpsc::UnboundedSender<i32>>,
    last_input_at: Option<Instant>,
    /// The server is in the middle of a picture.
    pub is_sending: bool,
    pub has_agent: bool,
    /// Whether some other program does not answer the agent.
    pub has_hung_program: bool,
    pub round_trip: Duration,
    pub loading_time: Duration,
    pub agent_time: Duration,
    /// A click on the first of these texts takes the others off the screen.
    pub closes: Vec<&'static str>,
    /// Each action, with the text that it hit or else its point.
    pub actions: Vec<(ElementAction, String)>,
    pub looks: usize,
    pub traced: Vec<&'static str>,
}

#[derive(Clone)]
pub struct Fake(Arc<Shared>);

struct Shared {
    state: Mutex<State>,
    changed: watch::Sender<()>,
    is_controlled: watch::Sender<bool>,
    popups: Arc<Popups>,
    last_move: LastMove,
}

impl Fake {
    /// A desktop that has shown these items for a long time.
    pub async fn showing(items: &[Item], has_agent: bool) -> Self {
        let state = Mutex::new(State { has_agent, ..State::default() });
        let fake = Self(Arc::new(Shared {
            state,
            changed: Default::default(),
            is_controlled: Default::default(),
            popups: Arc::default(),
            last_move: LastMove::default(),
        }));
        fake.show(items);
        sleep(Duration::from_secs(10)).await;
        fake
    }

    pub fn state(&self) -> parking_lot::MutexGuard<'_, State> {
        self.0.state.lock()
    }

    pub fn screen(&self) -> Frame {
        self.state().framebuffer.frame()
    }

    pub(super) fn popups(&self) -> &Popups {
        &self.0.popups
    }

    pub fn context(&self, seconds: f64) -> Context {
        let progress = Progress::until(Deadline::after(Duration::from_secs_f64(seconds)));
        Context {
            backend: Arc::new(self.clone()),
            progress,
            popups: Some(self.0.popups.clone()),
            may_use_the_tree: true,
        }
    }

    pub fn hit_texts(&self) -> Vec<String> {
        self.state().actions.iter().map(|(_, text)| text.clone()).collect()
    }

    pub fn set_control(&self, is_taken: bool) {
        self.0.is_controlled.send_replace(is_taken);
    }

    pub fn show(&self, items: &[Item]) {
        let mut pixels = vec![255; (SCREEN.width * SCREEN.height * 4) as usize];
        for Item { text, bounds, bar_edge, .. } in items {
            for (x, y) in bounds.columns().flat_map(|x| bounds.rows().map(move |y| (x, y))) {
                let is_inverted = bar_edge.is_some_and(|edge| x < edge);
                let is_dark = is_ink(text, x - bounds.x, y - bounds.y) != is_inverted;
                let start = ((y * SCREEN.width + x) * 4) as usize;
                pixels[start..start + 3].fill(if is_dark { 0 } else { 255 });
            }
        }
        let readable = items.iter().filter(|item| item.bar_edge.is_none());
        let lines = readable.map(|item| Line::from_text(&item.text, item.bounds)).collect();
        let state = &mut *self.state();
        state.framebuffer.show(&pixels, SCREEN, state.last_input_at);
        state.lines.insert(state.framebuffer.frame().seq(), lines);
        state.items = items.to_vec();
        self.0.changed.send_replace(());
    }

    /// Shows items, of which the first is the title of a window. The window's inside has this shade.
    pub fn show_window(&self, window: Rect, shade: u8, items: &[Item]) {
        self.show(items);
        let state = &mut *self.state();
        let before = state.framebuffer.frame();
        let mut pixels = before.pixels().to_vec();
        for (x, y) in window.columns().flat_map(|x| window.rows().map(move |y| (x, y))) {
            let start = ((y * SCREEN.width + x) * 4) as usize;
            pixels[start..start + 3].iter_mut().for_each(|value| *value = shade.min(*value));
        }
        state.framebuffer.show(&pixels, SCREEN, state.last_input_at);
        let lines = state.lines[&before.seq()].clone();
        let control = |kind, area, line: &Line| Control { label: Some(line.clone()), ..Control::new(kind, area) };
        let mut controls = lines.iter().map(|line| control(Kind::Text, line.area, line)).collect::<Vec<_>>();
        controls[0] = control(Kind::Window, window, &lines[0]);
        let seq = state.framebuffer.frame().seq();
        state.lines.insert(seq, lines);
        state.controls.insert(seq, controls);
    }

    /// Has the form take some input, and shows what it has become once it has reacted.
    pub fn change_form(&self, change: impl FnOnce(&mut Form)) {
        let mut state = self.state();
        state.last_input_at = Some(Instant::now());
        let Some(form) = &mut state.form else { return };
        change(form);
        let (pixels, controls) = form.drawn();
        let (fake, delay) = (self.clone(), form.reaction);
        tokio::spawn(async move {
            sleep(delay).await;
            fake.show_controls(&pixels, SCREEN, controls);
        });
    }

    /// Shows a picture in which these controls are found.
    pub fn show_controls(&self, pixels: &[u8], screen: Rect, controls: Vec<Control>) {
        let state = &mut *self.state();
        state.framebuffer.show(pixels, screen, state.last_input_at);
        let seq = state.framebuffer.frame().seq();
        let value = |control: &Control| if let Value::Text(line) = &control.value { Some(line.clone()) } else { None };
        let lines = controls.iter().flat_map(|control| [control.label.clone(), value(control)]).flatten();
        state.lines.insert(seq, lines.collect());
        state.controls.insert(seq, controls);
        self.0.changed.send_replace(());
    }

    /// Shows each scene so many milliseconds after the one before.
    pub fn play(&self, scenes: Vec<(u64, Vec<Item>)>) {
        let fake = self.clone();
        tokio::spawn(async move {
            for (milliseconds, items) in scenes {
                sleep(Duration::from_millis(milliseconds)).await;
                fake.show(&items);
            }
        });
    }

    fn hit(&self, action: &ElementAction, text: String) {
        let mut state = self.state();
        state.last_input_at = Some(Instant::now());
        state.actions.push((action.clone(), text.clone()));
        if state.closes.first() == Some(&text.as_str()) {
            let left = state.items.iter().filter(|item| !state.closes.contains(&item.text.as_str())).cloned();
            self.play(vec![(30, left.collect())]);
        }
    }

    async fn ask_agent(&self, deadline: Deadline) -> Result<Vec<Item>> {
        if !self.state().has_agent {
            return Err(Error::new(ErrorCode::AgentUnavailable, "no agent answers"));
        }
        let time = self.state().agent_time;
        timeout_at(deadline.at(), sleep(time)).await.map_err(|_| deadline.missed("the agent"))?;
        let mut state = self.state();
        state.looks += 1;
        Ok(state.items.clone())
    }

    /// As the agent searches: by the last part of the query, and then by its anchors.
    async fn search(&self, query: &wire::Query, deadline: Deadline) -> Result<Elements> {
        let items = self.ask_agent(deadline).await?;
        let part = query.parts.last().unwrap();
        let mut matches = items.iter().filter(|item| part.describes(&node(item))).collect::<Vec<_>>();
        matches.retain(|item| query.region.is_none_or(|region| region.contains(item.bounds.center())));
        let labels = items.iter().map(|item| item.bounds.signed()).collect::<Vec<_>>();
        for (relation, anchor) in &query.anchors {
            let bounds = match anchor {
                wire::Anchor::Place { bounds, .. } => *bounds,
                wire::Anchor::Text(text) => match items.iter().find(|item| item.text == *text) {
                    Some(item) => item.bounds.signed(),
                    None => {
                        return Ok(Elements {
                            missing_anchor: matches.first().map(|_| text.clone()),
                            ..Elements::default()
                        });
                    }
                },
            };
            let anchor =
                anchor::Anchor { relation: *relation, bounds, max_distance: query.max_distance, labels: &labels };
            anchor.select(&mut matches, |item| item.bounds.signed());
        }
        let is_doubtful = self.state().has_hung_program && query.window.part.is_none();
        Ok(Elements {
            elements: matches.into_iter().map(element).collect(),
            windows: vec!["@e999".to_owned()],
            doubt: is_doubtful.then(|| Error::new(ErrorCode::ProgramUnresponsive, "a program does not answer")),
            missing_anchor: None,
        })
    }
}

fn node(item: &Item) -> wire::Node {
    let states = [ElementState::Visible, if item.is_disabled { ElementState::Disabled } else { ElementState::Enabled }];
    wire::Node {
        role: Role::Button,
        name: item.text.clone(),
        states: states.into_iter().collect(),
        ..wire::Node::default()
    }
}

fn element(item: &Item) -> Element {
    Element {
        reference: "@e1".to_owned(),
        role: Role::Button,
        name: item.text.clone(),
        value: None,
        id: None,
        class_name: None,
        states: node(item).states.iter().collect(),
        unknown_states: Vec::new(),
        bounds: Some(item.bounds),
        depth: 0,
        omitted: 0,
    }
}

fn window(item: &Item) -> Window {
    let Rect { x, y, width, height } = item.bounds.signed();
    Window {
        reference: "@e2".to_owned(),
        title: item.text.clone(),
        kind: WindowKind::Dialog,
        pid: 1,
        program: String::new(),
        class_name: String::new(),
        x,
        y,
        width,
        height,
        focused: true,
        minimized: false,
        maximized: false,
        blocked: false,
        elevated: false,
    }
}

impl Backend for Fake {
    fn frame(&self) -> Result<Frame> {
        Ok(self.state().framebuffer.frame())
    }

    fn has_changed(&self, since: u64, region: Rect) -> Result<bool> {
        Ok(self.state().framebuffer.has_changed_since(since, region))
    }

    fn recent_changes(&self, region: Rect) -> Vec<Change> {
        self.state().framebuffer.recent_changes(region)
    }

    fn last_move(&self) -> &LastMove {
        &self.0.last_move
    }

    fn wait_for_change(&self, since: u64, region: Option<Rect>, deadline: Deadline) -> BoxFuture<'_, Result<bool>> {
        Box::pin(async move {
            let mut changes = self.0.changed.subscribe();
            let changed =
                changes.wait_for(|()| self.state().framebuffer.has_changed_since(since, region.unwrap_or(SCREEN)));
            Ok(timeout_at(deadline.at(), changed).await.is_ok())
        })
    }

    fn let_drawing_pause(&self, quiet: Duration, region: Option<Rect>, deadline: Deadline) -> BoxFuture<'_, ()> {
        Box::pin(async move {
            while self.wait_for_change(self.frame().unwrap().seq(), region, deadline.within(quiet)).await.unwrap() {}
        })
    }

    fn catch_up(&self, _: Deadline) -> BoxFuture<'_, ()> {
        Box::pin(sleep(self.quickest_reaction()))
    }

    fn await_whole_picture(&self, _: Deadline) -> BoxFuture<'_, Result<()>> {
        Box::pin(async move {
            while self.state().is_sending {
                sleep(Duration::from_millis(1)).await;
            }
            Ok(())
        })
    }

    fn quickest_reaction(&self) -> Duration {
        self.state().round_trip
    }

    fn holds_input(&self) -> bool {
        false
    }

    fn await_control(&self, deadline: Deadline) -> BoxFuture<'_, Result<()>> {
        let mut is_controlled = self.0.is_controlled.subscribe();
        Box::pin(async move {
            let given_back = is_controlled.wait_for(|is_taken| !is_taken);
            timeout_at(deadline.at(), given_back).await.map(drop).map_err(|_| deadline.missed("control"))
        })
    }

    fn take_input(&self, _: Deadline) -> BoxFuture<'_, Result<Box<dyn Input>>> {
        Box::pin(async { Ok(Box::new(self.clone()) as Box<dyn Input>) })
    }

    fn traced<'a>(&'a self, request: Request, work: BoxFuture<'a, Result<()>>) -> BoxFuture<'a, Result<()>> {
        self.state().traced.push(request.metadata.name);
        work
    }

    fn text_reader(&self, _: Option<Pack>, _: String) -> BoxFuture<'_, Result<Arc<dyn ReadsText>>> {
        Box::pin(async {
            let time = std::mem::take(&mut self.state().loading_time);
            sleep(time).await;
            Ok(Arc::new(self.clone()) as Arc<dyn ReadsText>)
        })
    }

    fn agent(&self) -> &dyn Agent {
        self
    }
}

impl ReadsText for Fake {
    fn read(&self, frame: &Frame, _: Rect, _: &Cancel) -> Result<Arc<[Line]>> {
        let mut state = self.state();
        state.looks += 1;
        Ok(state.lines[&frame.seq()].clone())
    }

    fn controls(&self, frame: &Frame, lines: &[Line], area: Rect, _: &Cancel) -> Result<Vec<Control>> {
        let plain = |line: &Line| Control { label: Some(line.clone()), ..Control::new(Kind::Text, line.area) };
        let mut controls =
            self.state().controls.get(&frame.seq()).cloned().unwrap_or_else(|| lines.iter().map(plain).collect());
        controls.retain(|control| control.extent().gaps_to(area).1 == 0);
        Ok(controls)
    }

    fn read_picture(&self, _: &Picture<'_>, _: &Cancel) -> Result<Vec<Line>> {
        Ok(Vec::new())
    }
}

impl Input for Fake {
    fn scroll(&mut self, _: Point, direction: Direction, notches: u32, _: Deadline) -> BoxFuture<'_, Result<()>> {
        if let Some(wheel) = &self.state().wheel {
            for _ in 0..notches {
                wheel.send(if direction == Direction::Down { 1 } else { -1 }).unwrap();
            }
        }
        Box::pin(async { Ok(()) })
    }

    fn press<'a>(&'a mut self, chord: &'a str, _: Deadline) -> BoxFuture<'a, Result<()>> {
        self.change_form(|form| form.press(chord));
        Box::pin(async { Ok(()) })
    }

    fn check_text<'a>(&'a mut self, _: &'a str, _: bool, _: Deadline) -> BoxFuture<'a, Result<()>> {
        Box::pin(async { Ok(()) })
    }

    fn type_text<'a>(&'a mut self, text: &'a str, _: bool, _: Deadline) -> BoxFuture<'a, Result<()>> {
        self.change_form(|form| form.type_text(text));
        Box::pin(async { Ok(()) })
    }

    /// The screen lags behind the desktop, so the input hits what is shown a whole round trip later.
    fn perform<'a>(&'a mut self, action: &'a ElementAction, at: Point, _: Deadline) -> BoxFuture<'a, Result<()>> {
        Box::pin(async move {
            sleep(self.quickest_reaction()).await;
            let hit = self.state().items.iter().find(|item| item.bounds.contains(at)).map(|item| item.text.clone());
            if matches!(action, ElementAction::Click(_)) {
                self.change_form(|form| form.click(at));
            }
            self.hit(action, hit.unwrap_or_else(|| format!("{},{}", at.x, at.y)));
            Ok(())
        })
    }
}

impl Agent for Fake {
    fn elements(&self, query: wire::Query, deadline: Deadline) -> BoxFuture<'_, Result<Elements>> {
        Box::pin(async move { self.search(&query, deadline).await })
    }

    fn element(&self, query: wire::Query, deadline: Deadline) -> BoxFuture<'_, Result<Element>> {
        Box::pin(async move {
            let mut elements = self.search(&query, deadline).await?.elements;
            if let Some(index) = query.index {
                elements = elements.into_iter().skip(index).take(1).collect();
            }
            match elements.len() {
                0 => Err(Error::new(ErrorCode::ElementNotFound, format!("{} matches no element", query.label))),
                1 => Ok(elements.remove(0)),
                _ => Err(Error::new(ErrorCode::AmbiguousTarget, "several match").with_detail("candidates", elements)),
            }
        })
    }

    fn windows(&self, query: wire::WindowQuery, deadline: Deadline) -> BoxFuture<'_, Result<Vec<Window>>> {
        Box::pin(async move {
            let items = self.ask_agent(deadline).await?;
            let is_named = |item: &&Item| query.part.as_ref().is_some_and(|part| part.describes(&node(item)));
            Ok(items.iter().filter(is_named).map(window).collect())
        })
    }

    fn window(&self, query: wire::WindowQuery, _: Deadline) -> BoxFuture<'_, Result<Window>> {
        Box::pin(
            async move { Err(Error::new(ErrorCode::WindowNotFound, format!("{} matches no window", query.label))) },
        )
    }

    fn act(
        &self,
        command: wire::UiCommand,
        _: Option<String>,
        deadline: Deadline,
        _: crate::operation::Overrun,
    ) -> BoxFuture<'_, Result<UiAction>> {
        Box::pin(async move {
            let wire::UiCommand::Element { query, action, .. } = command else { unreachable!() };
            let element = self.element(*query, deadline).await?;
            if element.is(ElementState::Disabled) {
                return Err(Error::new(ErrorCode::ElementNotReady, format!("{element} is disabled")));
            }
            self.hit(&action, element.name.clone());
            Ok(UiAction { method: ActionMethod::Pattern, ..UiAction::by_input(Some(element)) })
        })
    }
}
