//! Finding something by the name that a person sees: in the tree if that has it, and otherwise in the pixels.

use std::sync::atomic::{AtomicBool, Ordering};

use futures_util::future::BoxFuture;
use rdp_agent_protocol::ui::{self as wire, ElementState, Name, Part, Role, fold};
use tokio::sync::OnceCell;

use super::controls::{self, ControlSearch};
use super::pixels::PixelSource;
use super::tree::{TreeSource, look_deadline};
use super::{Explanation, LastSeen, Matches, Scope, Source};
use crate::found::Target;
use crate::locator::resolve::poll;
use crate::locator::{Context, ElementQuery, TargetQuery};
use crate::{Deadline, Error, ErrorCode, Rect, Result};

/// A control's middle is this close to its text, or the text is not taken for its caption.
const CAPTION_MARGIN: u32 = 8;

/// Whether a control only names others, so that it takes no value.
pub(in crate::locator) fn is_only_a_label(role: Role) -> bool {
    matches!(role, Role::Text | Role::ColumnHeader)
}

pub(super) struct TargetSource {
    context: Context,
    query: TargetQuery,
    /// The roles that the verb is for, if it is not for all.
    preferred: &'static [Role],
    /// The query for the agent. Each search puts its own name and role into it.
    tree_query: wire::Query,
    /// Opened only when it is needed, since that loads the models.
    ocr: OnceCell<PixelSource<ControlSearch>>,
    /// Whether the tree has had the target during this call. From then on, only the tree is asked.
    is_in_tree: AtomicBool,
}

impl TargetSource {
    pub fn new(context: &Context, query: &TargetQuery, preferred: &'static [Role]) -> Result<Self> {
        let tree_query = ElementQuery::default().name(&query.text).window(query.window.clone()).to_wire()?;
        Ok(Self {
            context: context.clone(),
            query: query.clone(),
            preferred,
            tree_query,
            ocr: OnceCell::new(),
            is_in_tree: false.into(),
        })
    }

    fn tree(&self, name: Name, role: Option<Role>) -> TreeSource {
        let parts = vec![Part { name: Some(name), role, ..Part::default() }];
        TreeSource::new(&self.context, wire::Query { parts, ..self.tree_query.clone() })
    }

    fn exact_tree(&self) -> TreeSource {
        self.tree(Name::Exact(self.query.text.clone()), self.query.role)
    }

    async fn ocr(&self) -> Result<&PixelSource<ControlSearch>> {
        self.ocr.get_or_try_init(|| controls::open(&self.context, &self.query, self.preferred)).await
    }

    fn needs_the_tree(&self) -> bool {
        self.is_in_tree.load(Ordering::Relaxed)
    }

    /// Keeps the matches that the verb is for, if there are any. A cell that has its name from the link in it is no second match.
    fn narrowed(&self, matches: Matches) -> Matches {
        let role_of = |found: &Target| found.element.as_ref().or(found.control.as_ref()).map(|control| control.role);
        let matches = self.keeping(matches, |found| role_of(found).is_some_and(|role| self.preferred.contains(&role)));
        let is_a_holder =
            |found: &Target| matches!(role_of(found), Some(Role::Cell | Role::ListItem)) && found.element.is_some();
        let contents =
            matches.all.iter().filter(|found| !is_a_holder(found)).filter_map(|found| found.bounds).collect::<Vec<_>>();
        let holds_a_match = |own: Rect| contents.iter().any(|inner| own.grown(1).union(*inner) == own.grown(1));
        self.keeping(matches, |found| !(is_a_holder(found) && found.bounds.is_some_and(holds_a_match)))
    }

    /// Keeps the matches that are preferred, if there are any.
    fn keeping(&self, mut matches: Matches, is_preferred: impl Fn(&Target) -> bool) -> Matches {
        let count = matches.all.iter().filter(|found| is_preferred(found)).count();
        if self.query.index.is_none() && (1..matches.all.len()).contains(&count) {
            matches.all.retain(is_preferred);
            // The agent is asked again for the same name with that role, or else for each element by its ref.
            let role = matches.all[0].element.as_ref().map(|element| element.role);
            let has_one_role =
                matches.all.iter().all(|found| found.element.as_ref().map(|element| element.role) == role);
            matches.query = matches.query.filter(|_| has_one_role);
            if let Some(part) = matches.query.as_mut().and_then(|query| query.parts.last_mut()) {
                part.role = role;
            }
        }
        matches
    }

    /// Whether the tree has only labels. The pixels may still show what the verb is for, or it may come later.
    fn has_only_a_label(&self, matches: &Matches) -> bool {
        let is_label = |found: &Target| found.element.as_ref().is_some_and(|element| is_only_a_label(element.role));
        !self.preferred.is_empty()
            && self.query.role.is_none()
            && !self.needs_the_tree()
            && matches.all.iter().all(is_label)
    }

    /// `None` if there is no tree to ask.
    async fn in_tree(&self, scope: &Scope) -> Result<Option<Matches>> {
        use ErrorCode::{AgentUnavailable, ElevatedWindow, LimitExceeded};
        if !self.context.may_use_the_tree {
            return Ok(None);
        }
        match self.by_name(scope).await {
            Ok(matches) if self.has_only_a_label(&matches) => {
                Ok(Some(Matches { doubt: matches.doubt, ..Matches::default() }))
            }
            Ok(matches) => Ok(Some(self.narrowed(matches))),
            Err(error) if self.needs_the_tree() => Err(error),
            Err(error) if matches!(error.code(), ElevatedWindow | LimitExceeded) => Ok(None),
            Err(error) if error.code() == AgentUnavailable && self.query.window.is_none() => Ok(None),
            Err(error) => Err(error),
        }
    }

    async fn by_name(&self, scope: &Scope) -> Result<Matches> {
        let matches = self.with_role(scope, self.query.role).await?;
        if matches.all.is_empty() && self.query.role == Some(Role::Window) {
            return self.with_role(scope, Some(Role::Dialog)).await;
        }
        Ok(matches)
    }

    /// OCR ignores case, so the tree has to as well. Otherwise `approve` would click a disabled `Approve` by OCR.
    async fn with_role(&self, scope: &Scope, role: Option<Role>) -> Result<Matches> {
        let wanted = fold(&self.query.text);
        let exact = self.tree(Name::Exact(wanted.clone()), role).query(scope).await?;
        if !exact.all.is_empty() {
            return Ok(exact);
        }
        // Wildcards ignore case. A star or a question mark of the text itself then stands for any one character.
        let mut caseless = self.tree(Name::Wildcard(wanted.replace('*', "?")), role).query(scope).await?;
        let has_wanted_name = |found: &Target| {
            found.element.as_ref().is_some_and(|element| fold(&element.name).to_lowercase() == wanted.to_lowercase())
        };
        if !caseless.all.iter().all(has_wanted_name) {
            caseless.all.retain(has_wanted_name);
            caseless.query = None;
        }
        Ok(caseless)
    }

    /// Where OCR may look. It reads whatever is on top, so a named window has to be in the foreground.
    async fn scope_for_ocr(&self, scope: &Scope) -> Result<Option<Scope>> {
        if self.query.window.is_none() {
            return Ok(Some(scope.clone()));
        }
        let agent = self.context.backend.agent();
        let windows = agent.windows(self.tree_query.window.clone(), look_deadline(&self.context)).await?;
        let in_front = windows.iter().find(|window| window.focused).and_then(|window| window.bounds());
        let allowed = scope.region.unwrap_or(scope.frame.bounds());
        let region = in_front.and_then(|bounds| bounds.intersection(allowed));
        Ok(region.map(|region| Scope { region: Some(region), ..scope.clone() }))
    }

    /// A disabled control that the text is the caption of, whatever the tree calls it.
    async fn disabled_control_at(&self, text: Rect) -> Option<Target> {
        let part = Part { states: [ElementState::Disabled].into_iter().collect(), ..Part::default() };
        let region = Some(text.grown(CAPTION_MARGIN).signed());
        let query = wire::Query { parts: vec![part], region, ..self.tree_query.clone() };
        let found = self.context.backend.agent().elements(query, look_deadline(&self.context)).await.ok()?;
        let has_caption = [Role::Button, Role::MenuItem, Role::CheckBox, Role::RadioButton, Role::Tab, Role::Link];
        let mut controls = found.elements.into_iter().filter(|element| has_caption.contains(&element.role));
        let control = controls.find(|element| element.bounds.is_some_and(|bounds| bounds.contains(text.center())))?;
        Some(Target::from(Some(control)))
    }

    async fn look(&self, scope: &Scope) -> Result<Matches> {
        let in_tree = self.in_tree(scope).await?;
        let has_tree = in_tree.is_some();
        let in_tree = in_tree.unwrap_or_default();
        if !in_tree.all.is_empty() {
            self.is_in_tree.store(true, Ordering::Relaxed);
            return Ok(in_tree);
        }
        if self.needs_the_tree() {
            return Ok(in_tree);
        }
        // A program without a tree leaves no doubt here, since OCR sees it. One that does not answer still does.
        let doubt = in_tree.doubt.filter(|doubt| doubt.code() == ErrorCode::ProgramUnresponsive);
        let Some(ocr_scope) = self.scope_for_ocr(scope).await? else {
            return Ok(Matches { doubt, ..Matches::default() });
        };
        let mut on_screen = self.narrowed(self.ocr().await?.query(&ocr_scope).await?);
        if on_screen.all.is_empty() || !has_tree {
            return Ok(on_screen);
        }

        // It may have appeared in both since the tree was asked, and only the tree knows whether it is enabled.
        if let Some(in_tree) = self.in_tree(scope).await?.filter(|matches| !matches.all.is_empty()) {
            self.is_in_tree.store(true, Ordering::Relaxed);
            return Ok(in_tree);
        }
        if let [only] = &on_screen.all[..]
            && let Some(control) = self.disabled_control_at(only.text_bounds()).await
        {
            on_screen.all = vec![control];
        }
        Ok(on_screen)
    }
}

impl Source for TargetSource {
    fn describe(&self) -> String {
        format!("{:?}", self.query.text)
    }

    fn query<'a>(&'a self, scope: &'a Scope) -> BoxFuture<'a, Result<Matches>> {
        Box::pin(self.look(scope))
    }

    fn wait_for_change(&self, since: u64, deadline: Deadline) -> BoxFuture<'_, Result<bool>> {
        Box::pin(poll(&self.context, since, deadline))
    }

    fn confirm_absence<'a>(
        &'a self,
        scope: &'a Scope,
        last_seen: Option<&'a LastSeen>,
    ) -> BoxFuture<'a, Result<Option<Rect>>> {
        Box::pin(async move {
            let Some(ocr) = self.ocr.get() else { return Ok(None) };
            if self.needs_the_tree() {
                return Ok(None);
            }
            match self.scope_for_ocr(scope).await? {
                Some(scope) => ocr.confirm_absence(&scope, last_seen).await,
                None => Ok(None),
            }
        })
    }

    fn explain<'a>(&'a self, scope: &'a Scope, description: &'a str) -> BoxFuture<'a, Result<Explanation>> {
        Box::pin(async move {
            if self.needs_the_tree() {
                return self.exact_tree().explain(scope, description).await;
            }
            if let Some(scope) = self.scope_for_ocr(scope).await? {
                return self.ocr().await?.explain(&scope, description).await;
            }
            let in_tree = self.exact_tree().explain(scope, description).await?;
            Ok(match in_tree {
                Explanation::Whole(error) if error.code() == ErrorCode::WindowNotFound => Explanation::Whole(error),
                _ => {
                    let message =
                        format!("{description} is not in the tree of its window, which is not in front to be read");
                    Explanation::Whole(Error::new(ErrorCode::ElementNotFound, message))
                }
            })
        })
    }
}
