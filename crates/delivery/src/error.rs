//! Why sending cannot be set up, and why one message did not arrive.

use std::time::Duration;

/// No message repeats a URL, which may hold a password.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("`{given}` is not a sender like `Countersign <data@example.com>`.")]
    MailFrom {
        given: String,
        source: lettre::address::AddressError,
    },
    #[error(
        "Give a URL like smtp://user:password@mail.example.com:587 (STARTTLS), \
         smtps://mail.example.com (TLS) or smtp://localhost:25?tls=off, \
         with the user and password percent-encoded."
    )]
    SmtpUrl(#[source] Option<url::ParseError>),
    #[error("Cannot set up TLS: {0}.")]
    Tls(#[source] lettre::transport::smtp::Error),
    #[error("`{given}` is not a subnet like 10.20.0.0/16.")]
    Subnet {
        given: String,
        source: ipnet::AddrParseError,
    },
    #[error("`{0}` is not like acme/shop, acme/* or acme/shop=TEAM.")]
    Repository(String),
    #[error("It is not an RSA private key in PEM, without a passphrase.")]
    AppKey,
    #[error("cannot make a signing secret: {0}")]
    Random(#[source] getrandom::Error),
}

/// Why a message did not arrive.
#[derive(Debug, Clone, thiserror::Error)]
#[error("{message}")]
pub struct Failure {
    /// Safe to show to anybody: it never holds a URL or the body of an answer.
    pub message: String,
    /// The recipient said that trying again is no use.
    pub is_final: bool,
    /// How long the recipient asked to be left alone.
    pub retry_after: Duration,
}

impl Failure {
    pub fn new(message: impl Into<String>) -> Self {
        Self {
            message: message.into(),
            is_final: false,
            retry_after: Duration::ZERO,
        }
    }

    pub fn for_good(message: impl Into<String>) -> Self {
        Self {
            is_final: true,
            ..Self::new(message)
        }
    }
}

/// Libraries wrap the telling cause in several that say nothing.
pub(super) fn root_cause<'a>(
    mut error: &'a (dyn std::error::Error + 'static),
) -> &'a (dyn std::error::Error + 'static) {
    while let Some(source) = error.source() {
        error = source;
    }
    error
}
