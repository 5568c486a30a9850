//! Adding statements to a script.

use super::secrets::SecretNames;
use crate::locator::{AnyQuery, ImageQuery, Query, TargetQuery};
use crate::operation::{Invocation, Operation};
use crate::script::{Script, Statement};
use crate::session::Redactor;

const HAD_A_SECRET: &str = "The next step held one of the session's secrets, which was left out.";

#[derive(Clone)]
pub(super) struct Writer {
    pub script: Script,
    pub redactor: Redactor,
    secret_names: SecretNames,
}

impl Writer {
    pub fn new(script: Script, redactor: Redactor) -> Self {
        Self { script, redactor, secret_names: SecretNames::default() }
    }

    pub fn comment(&mut self, text: &'static str) {
        self.script.statements.push(Statement::Comment(text));
    }

    pub fn invocation(&mut self, mut call: Invocation) {
        let mut had_a_secret = false;
        for argument in
            call.locator.iter_mut().chain(&mut call.arguments).filter(|argument| argument.field.name != "secret")
        {
            let original = argument.value.clone();
            self.redactor.json(&mut argument.value);
            had_a_secret |= argument.value != original;
        }
        if had_a_secret {
            self.comment(HAD_A_SECRET);
        }
        self.script.statements.push(Statement::Call(call.into()));
    }

    /// An operation on the whole session.
    pub fn call(&mut self, parameters: &impl Operation) {
        self.invocation(Invocation::of(&(), parameters));
    }

    /// A verb that every kind of suggested locator has.
    pub fn verb<P: Operation<TargetQuery> + Operation<Query> + Operation<ImageQuery>>(
        &mut self,
        query: &AnyQuery,
        verb: &P,
    ) {
        match self.script.with_icon_as_file(query.clone()) {
            AnyQuery::LocateImage(query) => self.invocation(Invocation::of(&*query, verb)),
            AnyQuery::Locate(query) => self.invocation(Invocation::of(&*query, verb)),
            query => self.control_verb(&query, verb),
        }
    }

    /// A verb of controls, which are suggested as targets.
    pub fn control_verb(&mut self, query: &AnyQuery, verb: &impl Operation<TargetQuery>) {
        if let AnyQuery::Target(query) = query {
            self.invocation(Invocation::of(&**query, verb));
        }
    }

    /// The name under which the script gets a text that must not be written down.
    pub fn secret_for(&mut self, text: &str, label: Option<&str>) -> String {
        let name = self.secret_names.name_for(text, label.unwrap_or_default(), &self.script.secrets);
        self.script.secrets.insert(name.clone());
        name
    }
}
