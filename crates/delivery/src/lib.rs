//! Sends a message by mail, to Slack or Microsoft Teams, or to a signed webhook.
//!
//! A [`Sender`] makes one attempt. Queueing and trying again are the caller's.

mod addresses;
pub mod catalogs;
mod chat;
pub mod code_host;
mod error;
mod http;
mod mail;
mod message;
mod sender;
mod webhook;

pub use addresses::{AddressRule, PrivateAddress};
pub use chat::MAX_FOLDED;
pub use error::{Error, Failure};
pub use mail::{MailServer, is_mail_address};
pub use message::{Destination, Message};
pub use sender::Sender;
pub use webhook::{is_signing_secret, new_signing_secret};
