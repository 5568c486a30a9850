//! Desktop notifications, which are small windows with texts and buttons.

use rdp_agent_protocol::ui::{ElementAction, Node, Notice, RealInput, Role, WindowKind};
use rdp_agent_protocol::{Failure, FailureKind, Result};

use super::backend::Backend as _;
use super::command::Execution;
use super::effect::{Attempt, SETTLING};
use super::look::{FoundElement, Look};
use super::plan::plan;
use super::tree::WindowTree;

/// Windows shows several in one window, and Linux gives each its own.
fn roots(tree: &WindowTree) -> Vec<usize> {
    let is_a_toast = |index: &usize| tree.node(*index).id.ends_with("ToastView");
    let toasts = tree.everything().filter(is_a_toast).collect::<Vec<_>>();
    if toasts.is_empty() && cfg!(not(windows)) { vec![0] } else { toasts }
}

fn dismisses(node: &Node) -> bool {
    let is_named_so = ["", "close", "close notification"].contains(&node.name.to_lowercase().as_str());
    node.role == Role::Button && (node.id == "DismissButton" || (node.id.is_empty() && is_named_so))
}

impl Look<'_> {
    pub fn notices(&mut self) -> Result<Vec<Notice>> {
        let mut notices = Vec::new();
        for window in self.backend.windows()?.iter().filter(|window| window.kind == WindowKind::Notification) {
            let tree = self.walk(window, None, false, self.max_nodes)?;
            for root in roots(&tree) {
                let mut texts = Vec::new();
                let mut actions = Vec::new();
                let mut end_of_button = 0;
                for index in tree.inside(root) {
                    let node = tree.node(index);
                    // The texts inside a button are its label, and no part of the message.
                    if index < end_of_button || node.name.trim().is_empty() {
                        continue;
                    }
                    match node.role {
                        Role::Button => {
                            end_of_button = tree.inside(index).end;
                            if !dismisses(node) && node.id != "SettingsButton" {
                                actions.push(node.name.clone());
                            }
                        }
                        Role::Text => texts.push(node.name.clone()),
                        _ => {}
                    }
                }
                if !texts.is_empty() {
                    notices.push(Notice { number: self.node_with_ref(&tree, root).number, texts, actions });
                }
            }
        }
        Ok(notices)
    }
}

pub fn dismiss(execution: &mut Execution, notice: &FoundElement) -> Result<()> {
    let tree = &notice.tree;
    let window = &notice.tree.window;
    if window.kind != WindowKind::Notification {
        return Err(Failure::invalid("that ref is not a notification's"));
    }
    let Some(button) = tree.inside(notice.index).find(|index| dismisses(tree.node(*index))) else {
        if tree.is_window(notice.index) {
            return super::windows::close(execution, std::slice::from_ref(window), SETTLING);
        }
        return Err(Failure::new(FailureKind::ActionUnsupported, "the notification has no button that closes it"));
    };
    let button = execution.look.rewalk(tree, button)?;
    let plan = plan(&ElementAction::Dismiss, button.node())?;
    let attempt =
        Attempt { target: &button, witness: notice, plan: &plan, before: notice.node(), input: RealInput::Never };
    attempt.carry_out(execution, |_| Ok(()))
}
