//! Where a table or topic is. Whatever another tool says about data finds its contract through this.

mod directory;
mod homes;
mod names;
mod place;
mod platform;
mod production;
mod servers;
mod whereabouts;

use serde::{Deserialize, Serialize};

pub use directory::{Directory, Found, Miss, Question};
pub use homes::{Home, homes};
pub use names::{lookup_keys, table_keys};
pub use place::{Part, Place};
pub use production::says_production;
pub use servers::{has_moved, may_hold, server_at_path, server_named, servers_at};
pub use whereabouts::Whereabouts;

const FILE_ENDINGS: [&str; 7] = [
    ".parquet", ".csv", ".json", ".jsonl", ".ndjson", ".avro", ".orc",
];

#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default)]
pub struct Address {
    pub place: Place,
    pub name: String,
}

impl Address {
    /// Reads a name such as `"Shop".public.orders`, `exports/orders.csv` or a topic's, which adds
    /// to what is known of its place.
    pub fn parse(mut place: Place, written: &str) -> Self {
        let written = written.trim();
        if place.holds_topics() {
            // Pub/Sub's are `topic:PROJECT:NAME`.
            let name = written.rsplit(':').next().unwrap_or(written).to_owned();
            return Self { place, name };
        }
        // Glue's are `table/DATABASE/NAME`.
        let in_glue = (written.strip_prefix("table/"))
            .filter(|_| place.platform.as_deref() == Some("glue"))
            .map(|rest| rest.replace('/', "."));
        let written = in_glue.as_deref().unwrap_or(written);
        if place.holds_files() || written.contains('/') || file_stem(written).is_some() {
            return Self::of_file(place, written);
        }
        let mut parts = identifiers(written);
        let name = parts.pop().unwrap_or_default();
        place.schema = parts.pop().or(place.schema);
        place.database = (!parts.is_empty())
            .then(|| parts.join("."))
            .or(place.database);
        Self { place, name }
    }

    fn of_file(mut place: Place, path: &str) -> Self {
        let is_partition = |step: &&str| step.is_empty() || step.contains(['=', '*']);
        let last = path.rsplit('/').find(|step| !is_partition(step));
        let last = last.unwrap_or_default();
        let name = file_stem(last).unwrap_or(last).to_owned();
        place.folder.extend(place::fixed_steps(path));
        Self { place, name }
    }

    /// The name with its database and schema, which is the whole of a topic's.
    pub fn dotted(&self) -> String {
        let above = [&self.place.database, &self.place.schema];
        let parts = above.into_iter().flatten().chain([&self.name]);
        Vec::from_iter(parts.map(String::as_str)).join(".")
    }
}

impl std::fmt::Display for Address {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let place = &self.place;
        match (place.is_empty() || !place.folder.is_empty(), &place.schema) {
            (true, _) if place.folder.is_empty() => f.write_str(&self.name),
            (true, _) => write!(f, "{place}"),
            (_, None) if place.database.is_none() => {
                write!(
                    f,
                    "{}/{}",
                    place.to_string().trim_end_matches('/'),
                    self.name
                )
            }
            _ => write!(f, "{place}.{}", self.name),
        }
    }
}

fn file_stem(name: &str) -> Option<&str> {
    let name = name.strip_suffix(".gz").unwrap_or(name);
    let (stem, ending) = name.split_at(name.rfind('.')?);
    let is_known = FILE_ENDINGS.iter().any(|e| e.eq_ignore_ascii_case(ending));
    is_known.then_some(stem)
}

/// Splits at the dots outside double quotes and brackets. BigQuery puts backticks around the whole.
fn identifiers(written: &str) -> Vec<String> {
    let (mut parts, mut part, mut is_quoted) = (Vec::new(), String::new(), false);
    for next in written.chars() {
        match next {
            '"' => is_quoted = !is_quoted,
            '[' | ']' => is_quoted = next == '[',
            '`' => {}
            '.' if !is_quoted => parts.push(std::mem::take(&mut part)),
            _ => part.push(next),
        }
    }
    parts.push(part);
    parts.retain(|part| !part.is_empty());
    parts
}
