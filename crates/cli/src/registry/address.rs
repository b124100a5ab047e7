//! A registry's address and credentials. No message quotes a URL that may hold a password.

use percent_encoding::percent_decode_str;
use url::Url;

use super::oauth::OAuth;
use super::{Registry, encoded};
use crate::failure::Failure;
use crate::remote::login::{Login, variable};

const USERNAME: &str = "COUNTERSIGN_REGISTRY_USERNAME";
const PASSWORD: &str = "COUNTERSIGN_REGISTRY_PASSWORD";
const TOKEN: &str = "COUNTERSIGN_REGISTRY_TOKEN";

pub struct Address {
    /// Without credentials or a closing slash.
    pub url: String,
    pub credentials: Credentials,
    /// The query, which is ours and is not sent.
    options: Vec<(String, String)>,
}

pub enum Credentials {
    None,
    Basic(String, String),
    Bearer(String),
    OAuth(Box<OAuth>),
    /// The token for Countersign.
    Own(String),
}

pub fn decoded(text: &str) -> String {
    percent_decode_str(text).decode_utf8_lossy().into_owned()
}

fn parse_url(text: &str) -> Result<Url, Failure> {
    // A `/`, `?` or `#` in a password ends the host early, and the rest would be shown as a path.
    let url = Url::parse(text.trim()).ok().filter(|url| {
        let before_subject = url.path().split("/subjects/").next().unwrap_or("");
        matches!(url.scheme(), "http" | "https")
            && !before_subject.contains('@')
            && (url.query_pairs())
                .all(|(key, value)| matches!(&*key, "group" | "separator") && !value.is_empty())
            && url.fragment().is_none()
    });
    url.ok_or_else(|| {
        Failure::new("the registry's address is not a plain http or https URL")
            .hint("leave out any query but Apicurio's `group` and `separator`, and percent-encode `@`, `/`, `#` and `?` in a password")
    })
}

impl Address {
    pub fn own() -> Result<Self, Failure> {
        let Login { url, token } = Login::current()?;
        Ok(Self {
            url: format!("{url}/registry"),
            credentials: Credentials::Own(token),
            options: Vec::new(),
        })
    }

    /// Countersign's token goes only to the registry of the server that it is for.
    pub fn parse(text: &str) -> Result<Self, Failure> {
        let parsed = parse_url(text)?;
        let url = parsed.origin().ascii_serialization() + parsed.path().trim_end_matches('/');
        let user = Some(decoded(parsed.username())).filter(|user| !user.is_empty());
        let password = parsed.password().map(decoded);
        let own = Self::own().ok().filter(|own| own.url == url);
        let credentials = match (user, password, own, variable(TOKEN)) {
            (user, Some(password), ..) => Credentials::Basic(user.unwrap_or_default(), password),
            (Some(user), ..) => Credentials::Basic(user, variable(PASSWORD).unwrap_or_default()),
            (.., Some(own), _) => own.credentials,
            (.., Some(token)) => Credentials::Bearer(token),
            _ if let Some(client) = OAuth::of_environment()? => Credentials::OAuth(client.into()),
            _ => match (variable(USERNAME), variable(PASSWORD)) {
                (None, None) => Credentials::None,
                (user, password) => {
                    Credentials::Basic(user.unwrap_or_default(), password.unwrap_or_default())
                }
            },
        };
        let options = parsed.query_pairs().into_owned().collect();
        Ok(Self {
            url,
            credentials,
            options,
        })
    }

    pub fn option(&self, name: &str) -> Option<String> {
        let found = self.options.iter().rfind(|(key, _)| key == name);
        found.map(|(_, value)| value.clone())
    }

    pub fn not_accepted(&self) -> Failure {
        let url = &self.url;
        let hint =
            format!("put user:password@ in its URL, or set {USERNAME} and {PASSWORD}, or {TOKEN}");
        match self.credentials {
            Credentials::Own(_) => Failure::new(format!("{url} does not accept the token"))
                .hint("check COUNTERSIGN_TOKEN, or run `countersign login` with a new token"),
            Credentials::None => Failure::new(format!("{url} asks for credentials")).hint(hint),
            _ => Failure::new(format!("{url} does not accept the credentials")).hint(hint),
        }
    }

    /// A proxy may quote the request in its error.
    pub fn without_secret(&self, text: &str) -> String {
        match &self.credentials {
            Credentials::Basic(_, secret)
            | Credentials::Bearer(secret)
            | Credentials::Own(secret)
                if !secret.is_empty() =>
            {
                text.replace(secret, "[secret]")
            }
            Credentials::OAuth(client) => client.without_token(text),
            _ => text.to_owned(),
        }
    }
}

/// `https://host[/prefix]/subjects/SUBJECT[/versions/VERSION]`.
pub struct SubjectUrl {
    pub registry: Registry,
    pub subject: String,
    /// A number, or `latest`.
    pub version: Option<String>,
}

impl SubjectUrl {
    /// `None` for anything but an http or https URL.
    pub fn parse(text: &str) -> Result<Option<Self>, Failure> {
        if !["http://", "https://"]
            .iter()
            .any(|scheme| text.starts_with(scheme))
        {
            return Ok(None);
        }
        let mut url = parse_url(text)?;
        let path = url.path().trim_end_matches('/').to_owned();
        let (prefix, rest) = path.split_once("/subjects/").unwrap_or_default();
        let (subject, version) = match rest.split('/').collect::<Vec<_>>()[..] {
            [subject] | [subject, "versions"] if !subject.is_empty() => (subject, None),
            [subject, "versions", version] | [subject, "versions", version, "schema"] => {
                (subject, Some(version))
            }
            _ if path.contains("/apis/registry/") => {
                return Err(Failure::new("this is a URL of Apicurio's own API").hint(
                    "write it like https://HOST/apis/ccompat/v7/subjects/ARTIFACT?group=GROUP",
                ));
            }
            _ => {
                return Err(Failure::new(format!("cannot read from a `{}://` URL that is not a registry's subject", url.scheme())).hint(
                    "write it like https://registry.example.com/subjects/orders-value/versions/3; save anything else as a file first",
                ));
            }
        };
        url.set_path(prefix);
        Ok(Some(Self {
            registry: Registry::at(url.as_str())?,
            subject: decoded(subject),
            version: version.map(decoded),
        }))
    }

    /// Without credentials.
    pub fn name(&self) -> String {
        self.name_of(self.version.as_deref().unwrap_or("latest"))
    }

    pub fn name_of(&self, version: &str) -> String {
        let Address { url, options, .. } = &self.registry.address;
        let (subject, version) = (encoded(&self.subject), encoded(version));
        let query = options.iter().enumerate().map(|(at, (key, value))| {
            format!(
                "{}{key}={}",
                if at == 0 { '?' } else { '&' },
                encoded(value)
            )
        });
        format!(
            "{url}/subjects/{subject}/versions/{version}{}",
            String::from_iter(query)
        )
    }
}
