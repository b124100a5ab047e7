//! A consumer group with offsets on a topic reads all of that topic's contract.

use api::{ReaderKind, SourceKind};
use contract::address::Address;
use queries::{Columns, Ran, Reader};
use sources::platforms::kafka::consumer_groups;

use super::{Search, bi};
use crate::failure::Failure;

/// Kafka's command line makes up such a group for each run, and nobody is behind it.
const CONSOLE_GROUP: &str = "console-consumer-";

pub fn read(url: &str, search: &mut Search) -> Result<(), Failure> {
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()
        .map_err(|error| Failure::new(format!("cannot start: {error}")))?;
    let found = runtime.block_on(consumer_groups(url))?;
    let source = search.survey.source(SourceKind::Kafka, &found.name);
    for (group, topics) in &found.topics {
        if group.starts_with(CONSOLE_GROUP) {
            continue;
        }
        let reader = Reader::named(ReaderKind::ConsumerGroup, group);
        let reader = search.survey.reader(source, reader);
        for name in topics {
            let topic = Address::parse(found.place.clone(), name);
            (search.survey).reads(reader, &topic, Columns::All, Ran::Unknown);
        }
    }
    let lacks = found.topics.is_empty().then_some("groups with offsets");
    bi::conclude(search, source, &found.name, &found.gaps, lacks)
}
