//! User names as people write them, split the way Windows expects.

use crate::{Error, Result, Secret};

/// [MS-RDPBCGR] 2.2.1.11.1.1 allows 512 bytes for each text field, with its terminator.
const MAX_FIELD_UNITS: usize = 255;

#[derive(Clone, Debug, Default)]
pub(crate) struct Account {
    pub user: String,
    pub domain: Option<String>,
    pub password: Secret,
}

impl Account {
    pub fn parse(username: &str, domain: Option<&str>, password: Secret) -> Result<Self> {
        let username = username.trim();
        let domain = domain.map(str::trim).filter(|domain| !domain.is_empty());
        check_field("the user name", username)?;
        check_field("the domain", domain.unwrap_or_default())?;
        Error::check_limit("the password's length", password.expose().encode_utf16().count(), MAX_FIELD_UNITS)?;

        // Entra accounts log on under their whole name, which a leading `.\` only keeps from being split.
        let whole_name = username.strip_prefix(r".\").unwrap_or(username);
        let is_entra = whole_name.split_once('\\').is_some_and(|(prefix, _)| prefix.eq_ignore_ascii_case("AzureAD"));
        let (written_domain, user) = match username.split_once('\\') {
            _ if is_entra => (None, whole_name),
            Some((domain, user)) if user.is_empty() || user.contains('\\') || domain.contains('@') => {
                return Err(Error::invalid(format!("{username:?} is not a user name"))
                    .with_hint(r"Write user, DOMAIN\user or user@domain, with one backslash at most"));
            }
            Some((domain, user)) => (Some(domain).filter(|domain| !domain.is_empty()), user),
            None => (None, username),
        };
        if let (Some(written), Some(given)) = (written_domain, domain)
            && !written.eq_ignore_ascii_case(given)
        {
            return Err(Error::invalid(format!("the user name is in {written:?}, but the domain option is {given:?}")));
        }
        Ok(Self { user: user.to_owned(), domain: written_domain.or(domain).map(str::to_owned), password })
    }
}

impl std::fmt::Display for Account {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match &self.domain {
            Some(domain) => write!(f, "{domain}\\{}", self.user),
            None => f.write_str(&self.user),
        }
    }
}

/// Checks text that goes into a field of the Client Info PDU.
pub(crate) fn check_field(what: &str, text: &str) -> Result<()> {
    Error::check_limit(&format!("the length of {what}"), text.encode_utf16().count(), MAX_FIELD_UNITS)?;
    match text.chars().find(|c| c.is_control()) {
        Some(control) => Err(Error::invalid(format!("{what} contains the control character {control:?}"))
            .with_hint("A backslash in a string literal may have begun an escape")),
        None => Ok(()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn usual_forms() {
        for (written, domain, user) in [
            (r"CORP\james", Some("CORP"), "james"),
            (r".\bob", Some("."), "bob"),
            ("ann lee", None, "ann lee"),
            ("jimmy@corp.example", None, "jimmy@corp.example"),
            (r"MicrosoftAccount\me@example.com", Some("MicrosoftAccount"), "me@example.com"),
            (r"AzureAD\me@example.com", None, r"AzureAD\me@example.com"),
            (r".\AzureAD\me@example.com", None, r"AzureAD\me@example.com"),
        ] {
            let account = Account::parse(written, None, Secret::default()).unwrap();
            assert_eq!((account.domain.as_deref(), account.user.as_str()), (domain, user), "{written}");
        }
    }

    #[test]
    fn malformed_names_are_refused() {
        for written in [r"CORP\", r"CORP\\james", "CORP\u{7}lice", &"x".repeat(256)] {
            assert!(Account::parse(written, None, Secret::default()).is_err(), "{written}");
        }
        assert!(Account::parse(r"CORP\james", Some("OTHER"), Secret::default()).is_err());
        assert!(Account::parse(r"CORP\james", Some("corp"), Secret::default()).is_ok());
    }
}
