//! The pieces that pages are built from.

mod bounds;
pub(crate) mod changes;
pub(crate) mod form;
pub(crate) mod health;
pub(crate) mod layout;
pub(crate) mod live;
pub(crate) mod plot;
pub(crate) mod readers;
pub(crate) mod text;
pub(crate) mod time;
pub(crate) mod timeline;
