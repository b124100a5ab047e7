//! What stands for a source in a build without the feature `engines`.

use contract::Contract;

use crate::warehouse::Fault;
use crate::{Data, Database, Error, Origin, Request, Source};

/// With what it would read, such as `files`.
pub struct MissingEngine(pub &'static str);

impl MissingEngine {
    pub fn fault(&self) -> Fault {
        Fault::Unclear(self.error())
    }

    pub fn error(&self) -> Error {
        Error::unclear(
            format!(
                "this build of countersign has no data engines, so it cannot read {}",
                self.0
            ),
            "install a wheel or a release archive, or run `cargo install --locked --path crates/cli` without --no-default-features",
        )
    }
}

impl Source for MissingEngine {
    fn into_database(self: Box<Self>) -> Option<Box<dyn Database>> {
        None
    }

    fn locate(&mut self, _: &Contract, _: &[String], _: &mut Origin) -> Result<(), Error> {
        Err(self.error())
    }

    fn has_other_tables(&self) -> bool {
        false
    }

    fn open(&self, _: &Request) -> Result<Data, Error> {
        Err(self.error())
    }
}
