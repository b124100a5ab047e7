//! How a message leaves the server.

mod addresses;
mod chat;
mod http;
mod mail;
mod message;
mod webhook;

use std::time::Duration;

pub use addresses::AddressRule;
pub(super) use chat::{slack, teams};
pub(super) use http::HttpClient;
pub use mail::MailServer;
pub(super) use message::Message;
pub(super) use webhook::{new_signing_secret, webhook};

use crate::words::one_line;

const LONGEST_FAILURE: usize = 300;

/// Why a message did not arrive.
#[derive(Debug)]
pub(super) struct Failure {
    /// Other teams read it, so it never holds a URL or the body of an answer.
    pub(super) message: String,
    /// The recipient said that trying again is no use.
    pub(super) is_final: bool,
    /// How long the recipient asked to be left alone.
    pub(super) retry_after: Duration,
}

impl Failure {
    pub(super) fn new(message: impl AsRef<str>) -> Self {
        Self {
            message: one_line(message.as_ref(), LONGEST_FAILURE),
            is_final: false,
            retry_after: Duration::ZERO,
        }
    }

    pub(super) fn for_good(message: impl AsRef<str>) -> Self {
        Self {
            is_final: true,
            ..Self::new(message)
        }
    }
}

/// Libraries wrap the telling cause in several that say nothing.
fn root_cause<'a>(
    mut error: &'a (dyn std::error::Error + 'static),
) -> &'a (dyn std::error::Error + 'static) {
    while let Some(source) = error.source() {
        error = source;
    }
    error
}
