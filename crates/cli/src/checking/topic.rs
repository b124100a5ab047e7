//! The options of `check` for a Kafka topic.

use std::sync::Arc;

use clap::Args;
use sources::{Error, OpenRegistry, SchemaLookup};

use crate::failure::Failure;
use crate::registry::Registry;

#[derive(Args)]
#[command(next_help_heading = "Kafka")]
pub struct TopicOptions {
    /// How many of the newest messages to read, over all partitions
    #[arg(long, value_name = "COUNT", default_value_t = 10_000, value_parser = clap::value_parser!(u32).range(1..=1_000_000))]
    messages: u32,
    /// The registry that knows the messages' schemas, if it is not Countersign's
    #[arg(
        long,
        value_name = "URL",
        env = "COUNTERSIGN_REGISTRY_URL",
        hide_env_values = true
    )]
    registry: Option<String>,
}

impl TopicOptions {
    pub fn max_messages(&self) -> usize {
        self.messages as usize
    }

    pub fn registry(&self) -> Arc<OpenRegistry> {
        let url = self.registry.clone().filter(|url| !url.is_empty());
        Arc::new(move || open(url.as_deref()))
    }
}

fn open(url: Option<&str>) -> Result<Box<SchemaLookup<'static>>, Error> {
    let hint = "the messages' schemas come from the server of `countersign login`, or from --registry URL; for plain JSON pass --data-format jsonl";
    let registry = match url {
        Some(url) => Registry::at(url),
        None => Registry::own().map_err(|failure| failure.hint(hint)),
    };
    let registry = registry.map_err(|failure| {
        let (message, own_hint) = failure.into_parts();
        Error::unclear(message, own_hint.unwrap_or_else(|| hint.into()))
    })?;
    let unreachable = |failure: Failure| Error::Unreachable(failure.in_one_line());
    Ok(Box::new(move |id| {
        registry.registered(id).map_err(unreachable)
    }))
}
