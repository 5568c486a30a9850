//! Filling in a whole form by its labels.

use rdp_agent_protocol::ui::{ElementAction, ElementState, Role};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::edit::checked_text;
use super::pointer::act;
use crate::found::{ActionResult, Target};
use crate::locator::act::ActOptions;
use crate::locator::resolve::OneMatch;
use crate::locator::source::is_only_a_label;
use crate::locator::{AnyQuery, Attempt, Context, Finder, Goal, Pending, TargetQuery, resolve};
use crate::operation::prelude::*;
use crate::{Delivery, Error, ErrorCode, Seconds};

const MAX_ENTRIES: usize = 200;
const INPUTS: &[Role] = &[Role::Edit, Role::Spinner, Role::Document, Role::ComboBox, Role::CheckBox, Role::RadioButton];

impl Session {
    /// Fills in a form's fields, lists and check boxes by their labels, in the order given.
    ///
    /// ```no_run
    /// # async fn run(session: rdp_automation::Session) -> rdp_automation::Result<()> {
    /// session.fill_form([("Company", "Müller & Söhne"), ("Country", "Österreich"), ("Urgent", "true")]).await?;
    /// # Ok(())
    /// # }
    /// ```
    ///
    /// # Errors
    ///
    /// It stops at the first entry that fails. The error's `filled` detail lists the labels before that.
    pub fn fill_form(
        &self,
        entries: impl IntoIterator<Item = (impl Into<String>, impl Into<String>)>,
    ) -> Call<FillForm> {
        let entry = |(label, value): (_, _)| FormEntry {
            label: Into::into(label),
            value: Some(Into::into(value)),
            secret: None,
        };
        self.call(FillForm::default().entries(entries.into_iter().map(entry).collect::<Vec<_>>()))
    }
}

/// What one control of a form is set to.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct FormEntry {
    /// The label that a person sees.
    pub label: String,
    /// A field's text, a list's item, or `true` or `false` for a check box or a radio button.
    pub value: Option<String>,
    /// Instead, a key of the session's `secrets`.
    pub secret: Option<String>,
}

/// A form that has been filled in.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct FilledForm {
    /// `verified` if every entry was read back, and otherwise `delivered`.
    pub delivery: Delivery,
    /// The labels of the entries that could not be read back, such as a password's.
    pub unverified: Vec<String>,
}

/// Fills in a form's fields, lists and check boxes by their labels, in the order given. It stops at the first entry
/// that fails, and presses no button.
#[parameters(call)]
pub struct FillForm {
    /// Up to 200 entries.
    pub entries: Vec<FormEntry>,
    /// Only inside the one match of this locator, such as a dialog.
    pub within: Option<AnyQuery>,
    /// How long to wait for each control. By default the session's timeout, which is 5 s.
    pub timeout: Option<Seconds>,
}

impl Operation for FillForm {
    const METADATA: Metadata = Metadata::new("fill_form", Changes::Desktop, Screen::Needed, Permission::AllTools)
        .positional(&["entries"])
        .private(&["entries"]);
    type Output = FilledForm;

    async fn run(self, session: &Session, (): ()) -> Result<FilledForm> {
        Error::check_limit("the number of entries", self.entries.len(), MAX_ENTRIES)?;
        if let Some(entry) = self.entries.iter().find(|entry| entry.value.is_some() == entry.secret.is_some()) {
            return Err(Error::invalid(format!("the entry {:?} needs either a value or a secret", entry.label)));
        }
        let mut filled = Vec::new();
        let mut unverified = Vec::new();
        for entry in &self.entries {
            match self.set(session, entry).await {
                Ok(done) if done.delivery == Delivery::Verified => {}
                Ok(_) => unverified.push(entry.label.clone()),
                Err(error) if filled.is_empty() || error.delivery() != Delivery::NotDelivered => {
                    return Err(error.with_detail("filled", filled));
                }
                Err(error) => return Err(error.with_delivery(Delivery::Delivered).with_detail("filled", filled)),
            }
            filled.push(&entry.label);
        }
        let delivery = if unverified.is_empty() { Delivery::Verified } else { Delivery::Delivered };
        Ok(FilledForm { delivery, unverified })
    }
}

impl FillForm {
    async fn set(&self, session: &Session, entry: &FormEntry) -> Result<ActionResult<Target>> {
        let context = Context::begin(session, self.timeout);
        let query = TargetQuery { text: entry.label.clone(), within: self.within.clone(), ..TargetQuery::default() };
        let finder = Finder::preferring(&context, query.clone(), INPUTS).await?;
        let found = resolve(&context, Input(OneMatch::new(&finder, 0.0)?)).await?;
        let control = found.element.or(found.control);
        let text = match &entry.secret {
            Some(name) => session.use_secret(name)?.expose().to_owned(),
            None => entry.value.clone().unwrap_or_default(),
        };
        let action = match control.filter(|_| entry.secret.is_none()) {
            Some(mark) if matches!(mark.role, Role::CheckBox | Role::RadioButton) => {
                let wrong = |_| Error::invalid(format!("{:?} takes true or false, not {text:?}", entry.label));
                ElementAction::Toggle { to: Some(text.to_lowercase().parse().map_err(wrong)?) }
            }
            Some(list) if list.role == Role::ComboBox && !list.is(ElementState::Editable) => {
                ElementAction::Select { item: Some(text) }
            }
            _ => ElementAction::Fill { text: checked_text(text)?, is_secret: entry.secret.is_some() },
        };
        act(&context, query, action, ActOptions::new(None, None)).await
    }
}

/// The goal of a control that takes a value. A heading with the same name can be there before the form is.
struct Input(OneMatch);

impl Goal for Input {
    type Output = Target;

    fn describe(&self) -> String {
        self.0.describe()
    }

    fn finders(&self) -> Vec<Finder> {
        self.0.finders()
    }

    async fn attempt(&mut self) -> Result<Attempt<Target>> {
        let found = match self.0.attempt().await? {
            Attempt::Done((found, _)) => found,
            Attempt::NotYet(pending) => return Ok(Attempt::NotYet(pending)),
        };
        if found.element.as_ref().or(found.control.as_ref()).is_some_and(|control| is_only_a_label(control.role)) {
            let message = format!("{found} is only a label or a heading, and takes no value");
            return Ok(Attempt::NotYet(Pending::refused(Error::new(ErrorCode::ActionUnsupported, message))));
        }
        Ok(Attempt::Done(found))
    }
}
