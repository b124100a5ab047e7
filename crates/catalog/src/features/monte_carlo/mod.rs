//! Monte Carlo's webhook. An open alert is a failed check on each table that it names.

mod intake;
mod listing;
mod reporting;
mod secret;

pub use intake::Outcome;
pub use listing::{Alert, AlertFilter, AlertTable};
pub use secret::{NewWebhookSecret, Webhook};

use crate::base::db::Db;

/// The webhook's secret, and the alerts that it has brought.
#[derive(Clone, Copy)]
pub struct MonteCarloArea<'a> {
    pub(crate) db: &'a Db,
}
