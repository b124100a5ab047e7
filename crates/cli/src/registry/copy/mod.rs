//! Copying another registry into Countersign's: read it, plan, write, and verify.

mod contents;
mod plan;
mod verify;
mod write;

pub use contents::Contents;
pub use plan::Plan;
pub use verify::verify;
pub use write::Writer;

use super::parallel::{each, progress};
