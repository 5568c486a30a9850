//! One request's view of the desktop: walking windows within its budget, and finding a ref's element again.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use rdp_agent_protocol::ui::{ElementState, MAX_NODES, Node, UiRequest, Window};
use rdp_agent_protocol::{Failure, FailureKind, Result};

use super::Ui;
use super::backend::{Backend as _, Limit, Reach, Seen, WHOLE_VALUE};
use super::refs::Identity;
use super::tree::WindowTree;
use crate::os::{Handle, UiBackend};

const PATIENCE: Duration = Duration::from_secs(1);
/// For a program that did not answer last time, so that it does not slow down every look at the others.
const SHORT_PATIENCE: Duration = Duration::from_millis(100);
const SLOW_FOR: Duration = Duration::from_secs(60);
const MAX_BUDGET: Duration = Duration::from_secs(24 * 3600);

#[derive(Default)]
pub struct SlowPrograms(Mutex<HashMap<u32, Instant>>);

impl SlowPrograms {
    fn add(&self, pid: u32, now: Instant) {
        let mut programs = self.0.lock();
        programs.retain(|_, since| now - *since < SLOW_FOR);
        programs.insert(pid, now);
    }

    /// How long to wait for the program's first answer. It is slow again only if it misses that too.
    fn take_patience(&self, pid: u32, now: Instant) -> Duration {
        match self.0.lock().remove(&pid) {
            Some(since) if now - since < SLOW_FOR => SHORT_PATIENCE,
            _ => PATIENCE,
        }
    }
}

pub struct Look<'a> {
    pub ui: &'a Ui,
    pub backend: UiBackend,
    pub limit: Limit,
    pub max_nodes: usize,
    pub explains: bool,
    /// Why what has been walked may not be everything.
    pub gaps: Vec<Failure>,
}

/// An element in the walk that found it.
pub struct FoundElement {
    pub tree: WindowTree,
    pub index: usize,
}

impl FoundElement {
    pub fn node(&self) -> &Node {
        self.tree.node(self.index)
    }

    pub fn seen(&self) -> &Seen {
        &self.tree.elements[self.index]
    }

    pub fn handle(&self) -> &Handle {
        &self.seen().handle
    }

    pub fn window(&self) -> &Window {
        &self.tree.window
    }

    /// For messages.
    pub fn title(&self) -> String {
        format!("the {:?} {:?}", self.node().role, self.node().name)
    }
}

impl<'a> Look<'a> {
    pub fn new(ui: &'a Ui, request: &UiRequest, budget: Duration, is_abandoned: Arc<AtomicBool>) -> Result<Self> {
        ui.refs.start_above(request.floor);
        let backend = UiBackend::open()?;
        let until = Instant::now() + budget.min(MAX_BUDGET);
        let limit = Limit { until, is_abandoned };
        Ok(Self { ui, backend, limit, max_nodes: MAX_NODES, explains: request.explain, gaps: Vec::new() })
    }

    /// The element's node as it is sent to a client, with its ref.
    pub fn node_with_ref(&self, tree: &WindowTree, index: usize) -> Node {
        Node { number: self.ui.refs.number(tree.entry(index)), depth: 0, ..tree.node(index).clone() }
    }

    pub fn walk(
        &mut self,
        window: &Window,
        root: Option<&Handle>,
        hidden: bool,
        max_nodes: usize,
    ) -> Result<WindowTree> {
        self.walk_with(window, root, None, hidden, max_nodes)
    }

    /// The same, and with a row or cell that would otherwise be left out.
    pub fn walk_with(
        &mut self,
        window: &Window,
        root: Option<&Handle>,
        wanted: Option<Handle>,
        hidden: bool,
        max_nodes: usize,
    ) -> Result<WindowTree> {
        let patience = self.ui.slow_programs.take_patience(window.pid, Instant::now());
        let reach = Reach { hidden, wanted, max_nodes, limit: self.limit.clone(), patience };
        let walk = self.backend.walk(window, root, &reach);
        if walk.as_ref().is_err_and(|failure| failure.kind == FailureKind::Unresponsive) {
            self.ui.slow_programs.add(window.pid, Instant::now());
        }
        let walk = walk?;
        if walk.is_cut {
            self.note_cut();
        }
        Ok(WindowTree::new(window.clone(), walk.elements, root.is_none()))
    }

    pub fn note_cut(&mut self) {
        let why = if self.limit.is_reached() {
            "the time ran out before every element had been seen".to_owned()
        } else {
            format!("there are more than {} elements", self.max_nodes)
        };
        if self.cut().is_none() {
            self.gaps.push(Failure::new(FailureKind::Limit, why));
        }
    }

    /// Why a walk was cut short, if one was.
    pub fn cut(&self) -> Option<&Failure> {
        self.gaps.iter().find(|gap| gap.kind == FailureKind::Limit)
    }

    /// A window whose contents cannot be read gets a tree with only itself, and the cause is added to `gaps`. If no
    /// window could be read, the second result is the cause.
    pub fn walk_all(&mut self, windows: Vec<Window>, hidden: bool) -> (Vec<WindowTree>, Option<Failure>) {
        let mut trees = Vec::new();
        let mut left = self.max_nodes;
        let mut failures = Vec::<Failure>::new();
        let mut unresponsive_pid = None;
        let mut focused_failure = None;
        for window in windows {
            let outcome = if window.is_minimized && !hidden {
                Ok(WindowTree::new(window.clone(), Vec::new(), true))
            } else if unresponsive_pid == Some(window.pid)
                && let Some(failure) = failures.last()
            {
                Err(failure.clone())
            } else if left == 0 || self.limit.is_reached() {
                self.note_cut();
                break;
            } else {
                self.walk(&window, None, hidden, left)
            };
            let tree = outcome.unwrap_or_else(|failure| {
                unresponsive_pid = (failure.kind == FailureKind::Unresponsive).then_some(window.pid);
                if window.is_focused {
                    focused_failure = Some(failures.len());
                }
                failures.push(failure);
                WindowTree::new(window, Vec::new(), true)
            });
            left = left.saturating_sub(tree.elements.len());
            trees.push(tree);
        }
        // The window in front is the likeliest to be meant, so an error names its cause first.
        if let Some(at) = focused_failure {
            failures[..=at].rotate_right(1);
        }
        let attempted = trees.iter().filter(|tree| hidden || !tree.window.is_minimized).count();
        // Any other cause says more than a lack of accessibility does.
        let main_cause = failures.iter().min_by_key(|failure| failure.kind == FailureKind::NoAccessibility);
        let unreadable = if failures.len() == attempted { main_cause.cloned() } else { None };
        failures.dedup_by(|a, b| a.message == b.message);
        self.gaps.extend(failures);
        (trees, unreadable)
    }

    /// The element that a ref was given for, with all that is in it, or with its whole window.
    pub fn revisit(&mut self, number: u64, hidden: bool, whole_window: bool) -> Result<FoundElement> {
        let stale = |why: &str| Failure::new(FailureKind::StaleRef, format!("@e{number} {why}"));
        let entry = self.ui.refs.entry(number).ok_or_else(|| stale("is not a ref that this agent has given"))?;
        let is_its_window = |window: &Window| Identity::of(window).window == entry.identity.window;
        let window =
            self.backend.windows()?.into_iter().find(is_its_window).ok_or_else(|| stale("went with its window"))?;
        let start = if whole_window { None } else { entry.start.as_ref() };
        let wanted = entry.identity.element.as_ref().map(|(handle, _)| handle.clone());
        let tree = match self.walk_with(&window, start, wanted, hidden || entry.was_hidden, self.max_nodes) {
            Err(failure) if entry.start.is_none() && failure.kind == FailureKind::NoAccessibility => {
                self.gaps.push(failure);
                WindowTree::new(window, Vec::new(), true)
            }
            outcome => outcome?,
        };
        match tree.everything().find(|index| tree.entry(*index).identity == entry.identity) {
            Some(index) => Ok(FoundElement { tree, index }),
            None => Err(self.cut().cloned().unwrap_or_else(|| stale("has gone, or now stands for something else"))),
        }
    }

    /// The element that a ref was given for, in a new walk of its whole window.
    pub fn revisit_in_window(&mut self, number: u64) -> Result<FoundElement> {
        self.revisit(number, false, true)
    }

    /// An element of an earlier walk, in a new walk of its own.
    pub fn rewalk(&mut self, tree: &WindowTree, index: usize) -> Result<FoundElement> {
        self.revisit(self.node_with_ref(tree, index).number, false, false)
    }

    /// The element as it is now, with its whole value.
    pub fn reread(&mut self, element: &FoundElement) -> Result<Option<Node>> {
        if element.tree.is_window(element.index) {
            let windows = self.backend.windows()?;
            return Ok(windows.iter().find(|window| window.is_the_same_as(&element.tree.window)).map(Window::node));
        }
        let mut node = self.backend.read(&element.tree.window, element.handle())?;
        if let Some(node) = &mut node {
            if node.is(ElementState::Password) {
                node.value = None;
            }
            node.cut(WHOLE_VALUE, WHOLE_VALUE);
        }
        Ok(node)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_program_that_was_slow_long_ago_gets_the_usual_time() {
        let programs = SlowPrograms::default();
        let start = Instant::now();
        programs.add(1, start);
        programs.add(2, start);
        assert_eq!(programs.take_patience(1, start + SLOW_FOR / 2), SHORT_PATIENCE);
        assert_eq!(programs.take_patience(2, start + SLOW_FOR), PATIENCE);
    }
}
