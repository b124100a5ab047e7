//! Takes the notices in the outbox to people: the inbox, a team's channels, and the queue.

pub(crate) mod channels;
mod courier;
pub(crate) mod held;
mod history;
mod inbox;
mod messages;
mod paces;
mod queue;
mod summary;

pub use channels::{AddedChannel, Channel, ChannelKind, ChannelScope, NewChannel, TestOutcome};
pub use courier::{Courier, CourierOptions};
pub use held::{HeldNotices, Resume};
pub use history::{Delivery, Unreached};
pub use inbox::Notification;
pub use queue::{Attempt, DeliveryState};
pub(crate) use summary::AskedNotices;
pub use summary::Notices;

use crate::base::db::Db;

/// The inbox, channels and deliveries.
#[derive(Clone, Copy)]
pub struct NotificationsArea<'a> {
    pub(crate) db: &'a Db,
}
