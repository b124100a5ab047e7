//! Where a warehouse is and how to sign in, from the user's URL and variables. No part of the host
//! or the settings ever comes from a contract.

use std::path::Path;

use super::{Fault, given};
use crate::Error;
use crate::driver::{DatabaseUrl, decoded};

/// Settings whose values no message may hold.
const SECRETS: [&str; 5] = [
    "password",
    "token",
    "client_secret",
    "private_key",
    "private_key_passphrase",
];
const DAYS_OF_HISTORY: u16 = 35;

/// A part that is left out stands for all, or for the user's default.
#[derive(Clone, Default)]
pub struct Scope {
    pub database: Option<String>,
    pub schema: Option<String>,
}

#[derive(Clone, Default)]
pub struct Address {
    /// Without the user and the settings.
    pub shown: String,
    pub host: String,
    pub port: Option<u16>,
    pub scope: Scope,
    /// How the names of its variables begin.
    variables: String,
    settings: Vec<(String, String)>,
}

impl Address {
    /// Reads `SCHEME://USER:PASSWORD@HOST:PORT/DATABASE/SCHEMA?SETTINGS`. `known` names the
    /// settings, with spaces between them.
    pub fn parse(address: &Path, scheme: &str, known: &str) -> Result<Option<Self>, Error> {
        let Some(whole) = DatabaseUrl::parse(address, &[scheme])? else {
            return Ok(None);
        };
        let url = &whole.0;
        let steps = url.path().split('/').filter(|step| !step.is_empty());
        let mut steps = steps.map(decoded);
        let scope = Scope {
            database: steps.next(),
            schema: steps.next(),
        };
        let is_cut = url.path().contains('@') || url.fragment().is_some();
        let Some(host) = url.host_str().filter(|_| !is_cut && steps.next().is_none()) else {
            return Err(Error::unclear(
                format!("this is not of the form {scheme}://USER@HOST/DATABASE/SCHEMA"),
                "percent-encode `@`, `/`, `#` and `?` in the password",
            ));
        };
        let mut address = Self {
            shown: whole.to_string(),
            host: host.to_owned(),
            port: url.port(),
            scope,
            ..Self::with_settings(scheme, url.query().unwrap_or(""), known)?
        };
        let user = [
            ("user", url.username()),
            ("password", url.password().unwrap_or("")),
        ];
        let user = user.map(|(key, value)| (key.to_owned(), decoded(value)));
        address.settings.extend(user);
        Ok(Some(address))
    }

    pub fn with_settings(scheme: &str, query: &str, known: &str) -> Result<Self, Error> {
        let pairs = query.split('&').filter(|pair| !pair.is_empty());
        let pairs = pairs.map(|pair| pair.split_once('=').unwrap_or((pair, "")));
        // A `+` stays one, since tokens have it and are seldom encoded.
        let settings =
            Vec::from_iter(pairs.map(|(key, value)| (key.to_lowercase(), decoded(value))));
        let is_known = |key: &str| known.split_whitespace().any(|own| own == key);
        // It is not named, since it may be the rest of a password.
        if !settings.iter().all(|(key, _)| is_known(key)) {
            let known = Vec::from_iter(known.split_whitespace()).join(", ");
            return Err(Error::unclear(
                format!("the {scheme} URL has a setting that is not known"),
                format!("after the `?` it takes {known}"),
            ));
        }
        Ok(Self {
            variables: scheme.to_uppercase(),
            settings,
            ..Self::default()
        })
    }

    pub fn in_url(&self, key: &str) -> Option<String> {
        let mut own = self.settings.iter().filter(|(own, _)| own == key);
        own.find_map(|(_, value)| given(value))
    }

    /// From the URL, else from a variable such as `TRINO_TOKEN`.
    pub fn setting(&self, key: &str) -> Option<String> {
        let name = format!("{}_{}", self.variables, key.to_uppercase());
        self.in_url(key).or_else(|| variable(&name))
    }

    pub fn switch(&self, key: &str) -> Result<Option<bool>, Fault> {
        self.read(key, "true or false", crate::text::boolean)
    }

    /// `expected` says what `read` takes.
    pub fn read<T>(
        &self,
        key: &str,
        expected: &str,
        read: impl Fn(&str) -> Option<T>,
    ) -> Result<Option<T>, Fault> {
        let wrong = || {
            let message = format!("the setting `{key}` of `{}` cannot be read", self.shown);
            Fault::unclear(message, format!("it takes {expected}"))
        };
        let value = self.setting(key);
        value
            .map(|value| read(&value).ok_or_else(wrong))
            .transpose()
    }

    pub fn days_of_history(&self) -> Result<u16, Fault> {
        let days = |text: &str| text.parse().ok().filter(|days| (1..=365).contains(days));
        let days = self.read("history_days", "a number from 1 to 365", days)?;
        Ok(days.unwrap_or(DAYS_OF_HISTORY))
    }

    /// The error names the part that the URL lacks.
    pub fn database(&self, level: &str) -> Result<&str, Fault> {
        self.scope.database.as_deref().ok_or_else(|| {
            let shown = self.shown.trim_end_matches('/');
            Fault::unclear(
                format!("`{shown}` names no {level}"),
                format!("write {shown}/{}", level.to_uppercase()),
            )
        })
    }

    /// Servers and drivers may repeat what they were sent.
    pub fn without_secrets(&self, message: &str) -> String {
        let secrets = SECRETS.iter().filter_map(|key| self.setting(key));
        secrets.fold(message.to_owned(), |text, secret| {
            text.replace(&secret, "***")
        })
    }
}

/// CI systems set a missing secret to the empty text.
pub fn variable(name: &str) -> Option<String> {
    given(&std::env::var(name).ok()?)
}
