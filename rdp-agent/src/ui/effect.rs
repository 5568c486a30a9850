//! Carrying out a plan: use the control's own interface, check the effect, and fall back on real input if it had none.

use std::collections::HashSet;
use std::time::{Duration, Instant};

use rdp_agent_protocol::ui::{Node, RealInput, Window, WindowKind};
use rdp_agent_protocol::{Failure, FailureKind, Result};

use super::backend::{Answer, Backend as _, Performed, Step, Trust, unresponsive};
use super::command::Execution;
use super::look::FoundElement;
use super::plan::{Goal, Plan};

/// How long a control that has begun to change has to stay still before its state counts as final.
pub const SETTLING: Duration = Duration::from_secs(2);
/// How long a program has to show any reaction. On a busy machine that takes seconds.
pub const REACTION: Duration = Duration::from_secs(5);
/// The same for an effect that a click only usually has.
const BRIEF_REACTION: Duration = Duration::from_millis(500);
/// For a control that never stops changing.
const LONGEST_WATCH: Duration = Duration::from_secs(15);

/// Acts on `target`, and reads the result from `witness`, which is usually the same.
#[derive(Clone, Copy)]
pub struct Attempt<'a> {
    pub target: &'a FoundElement,
    pub witness: &'a FoundElement,
    pub plan: &'a Plan,
    pub before: &'a Node,
    pub input: RealInput,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Outcome {
    Met,
    /// Nothing speaks against it: the effect cannot be read, or only in part.
    Plausible,
    /// A box with three states is in the one that was not asked for.
    Halfway,
    Different,
    Unchanged,
}

type Windows = HashSet<(u64, WindowKind)>;

impl Attempt<'_> {
    pub fn carry_out(
        &self,
        execution: &mut Execution,
        by_input: impl FnOnce(&mut Execution) -> Result<()>,
    ) -> Result<()> {
        let Self { target, plan, input, .. } = *self;
        if plan.is_done_in(self.before) {
            // Some toolkits call whatever is in a scrolled pane in view, so that is asked for all the same.
            if plan.goal == Goal::InView
                && let Some(performed) = first_offered(execution, target, &plan.steps)?
            {
                execution.acted.method = performed.method;
            }
            execution.acted.is_verified = true;
            return Ok(());
        }

        let windows = windows_of(execution, target.window())?;
        if let Some((performed, trust)) = self.try_native_step(execution)? {
            execution.acted.method = performed.method;
            let may_fall_back = input == RealInput::Allowed && plan.is_repeatable();
            let outcome = match performed.answer {
                Answer::Confirmed => Outcome::Met,
                _ => self.watch(execution, &windows, plan.is_binding || may_fall_back)?,
            };
            let did_nothing = outcome == Outcome::Unchanged
                && performed.answer == Answer::Accepted
                && without_popups(&windows_of(execution, target.window())?) == without_popups(&windows);
            if !(did_nothing && may_fall_back) {
                execution.acted.is_verified = outcome == Outcome::Met && trust == Trust::Works;
                return self.judge(execution, outcome, performed.answer, &windows);
            }
        } else if input == RealInput::Never {
            let message = format!("{} offers no way to do that; set input to allowed for real input", target.title());
            return Err(Failure::new(FailureKind::ActionUnsupported, message));
        }

        by_input(execution)?;
        let outcome = self.watch(execution, &windows, plan.is_binding)?;
        execution.acted.is_verified = outcome == Outcome::Met;
        self.judge(execution, outcome, Answer::Accepted, &windows)
    }

    /// Takes the first step that the control offers and that can be trusted.
    fn try_native_step(&self, execution: &mut Execution) -> Result<Option<(Performed, Trust)>> {
        if self.input == RealInput::Only {
            return Ok(None);
        }
        for step in &self.plan.steps {
            let trust = execution.look.backend.trust(self.target.window(), self.target.seen(), step)?;
            match trust {
                Trust::Works => {}
                Trust::Unnoticed if self.input == RealInput::Never => {}
                Trust::Unnoticed | Trust::Broken => return Ok(None),
            }
            if let Some(performed) = first_offered(execution, self.target, std::slice::from_ref(step))? {
                return Ok(Some((performed, trust)));
            }
        }
        Ok(None)
    }

    /// Looks until the goal is met, or the witness has come to rest without that.
    fn watch(&self, execution: &mut Execution, windows: &Windows, is_patient: bool) -> Result<Outcome> {
        let patience = if is_patient { REACTION } else { BRIEF_REACTION };
        let mut verdict_at = Instant::now() + patience;
        let mut last = self.before.clone();
        let mut outcome = Outcome::Unchanged;
        execution.poll_until(LONGEST_WATCH, |execution| {
            // The last look begins after the time is up, so that a slow look is not taken for a slow program.
            let is_last_look = Instant::now() >= verdict_at;
            let (verdict, node) = self.look(execution, windows)?;
            let changed = node.filter(|node| is_different(node, &last));
            if let Some(verdict) = verdict {
                outcome = verdict;
            } else if changed.is_some() {
                outcome = Outcome::Different;
            }
            if let Some(node) = changed {
                last = node;
                if is_patient {
                    verdict_at = verdict_at.max(Instant::now() + SETTLING);
                    return Ok(verdict.is_some());
                }
            }
            Ok(verdict.is_some() || is_last_look)
        })?;
        Ok(outcome)
    }

    /// The outcome if one look settles it, and the witness as it is now.
    fn look(&self, execution: &mut Execution, windows: &Windows) -> Result<(Option<Outcome>, Option<Node>)> {
        let goal = &self.plan.goal;
        let verdict = match goal {
            Goal::Unknowable => Some(Outcome::Plausible),
            Goal::Popup => {
                let has_new_window = !windows_of(execution, self.target.window())?.is_subset(windows);
                has_new_window.then_some(Outcome::Met)
            }
            Goal::Length(text) => {
                // Toolkits count a character beyond U+FFFF as one or as two.
                let lengths = [text.chars().count(), text.encode_utf16().count()];
                let length = execution.look.backend.text_length(self.witness.window(), self.witness.handle());
                match length {
                    Ok(Some(length)) if !lengths.contains(&length) => None,
                    _ => Some(Outcome::Plausible),
                }
            }
            _ => match execution.look.reread(self.witness) {
                Ok(Some(node)) => {
                    if let Some(reported) = &mut execution.acted.element {
                        reported.value = node.value.clone();
                        reported.states = node.states;
                        reported.area = node.area;
                        if matches!(goal, Goal::CellText(_)) {
                            reported.name = node.name.clone();
                        }
                    }
                    let verdict = if goal.is_met_by(&node) {
                        Some(Outcome::Met)
                    } else if goal.is_halfway(self.before, &node) {
                        Some(Outcome::Halfway)
                    } else {
                        None
                    };
                    return Ok((verdict, Some(node)));
                }
                Ok(None) if *goal == Goal::Gone => Some(Outcome::Met),
                Ok(None) | Err(_) => Some(Outcome::Plausible),
            },
        };
        Ok((verdict, None))
    }

    fn judge(&self, execution: &mut Execution, outcome: Outcome, answer: Answer, windows: &Windows) -> Result<()> {
        if matches!(outcome, Outcome::Met | Outcome::Halfway) {
            return Ok(());
        }
        // A step that opens a dialog or closes its window may never be answered, and that is its answer.
        if answer == Answer::Missing
            && without_popups(&windows_of(execution, self.target.window())?) == without_popups(windows)
        {
            let message = format!("{}, so it may yet act on the request", unresponsive(self.target.window()));
            return Err(Failure::new(FailureKind::Unresponsive, message));
        }
        if answer == Answer::Error {
            let message = "the control answered with an error, and may have acted before that";
            return Err(Failure::new(FailureKind::Indeterminate, message));
        }
        if outcome == Outcome::Plausible || !self.plan.is_binding {
            return Ok(());
        }
        let what = match &self.plan.goal {
            Goal::Text(_) | Goal::Choice(_) | Goal::CellText(_) | Goal::Number(_) => {
                "has another value afterwards".to_owned()
            }
            Goal::Length(_) => "holds another number of characters afterwards".to_owned(),
            Goal::State(state) => format!("did not become {}", format!("{state:?}").to_lowercase()),
            _ => "did not change".to_owned(),
        };
        Err(Failure::new(FailureKind::ActionFailed, format!("{} {what}", self.witness.title())))
    }
}

fn is_different(a: &Node, b: &Node) -> bool {
    a.name != b.name || a.value != b.value || a.states != b.states
}

/// Takes the first of these steps that the element offers.
pub fn first_offered(execution: &mut Execution, element: &FoundElement, steps: &[Step]) -> Result<Option<Performed>> {
    for step in steps {
        execution.commit()?;
        if let Some(performed) = execution.look.backend.perform(element.window(), element.seen(), step)? {
            return Ok(Some(performed));
        }
    }
    Ok(None)
}

/// Whether the witness comes to meet the goal.
pub fn reaches(execution: &mut Execution, witness: &FoundElement, goal: &Goal, patience: Duration) -> Result<bool> {
    execution.poll_until(patience, |execution| {
        let node = execution.look.reread(witness)?;
        Ok(node.is_some_and(|node| goal.is_met_by(&node)))
    })
}

fn windows_of(execution: &mut Execution, program: &Window) -> Result<Windows> {
    let windows = execution.look.backend.windows()?.into_iter();
    Ok(windows.filter(|window| window.pid == program.pid).map(|window| (window.handle, window.kind)).collect())
}

/// Without tooltips and menus, which come and go by themselves.
fn without_popups(windows: &Windows) -> Windows {
    windows.iter().copied().filter(|(_, kind)| *kind != WindowKind::Popup).collect()
}
