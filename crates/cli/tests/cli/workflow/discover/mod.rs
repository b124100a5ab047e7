//! `discover`, on folders, logs and databases.

mod databases;
mod folders;
mod literals;
mod logs;
mod tools;

use super::Office;
use crate::support::Run;

/// Each reader as `NAME: FIELD FIELD`, in order, with the fields of `orders` by their names.
#[track_caller]
fn readers(run: &Run) -> Vec<String> {
    let line = |reader: &serde_json::Value| {
        let paths = reader["fields"].as_array().unwrap().iter();
        let mut fields =
            Vec::from_iter(paths.map(|path| path.as_str().unwrap().replace("orders.", "")));
        fields.sort();
        format!("{}: {}", reader["name"].as_str().unwrap(), fields.join(" "))
    };
    let mut lines = Vec::from_iter(run.json()["readers"].as_array().unwrap().iter().map(line));
    lines.sort();
    lines
}

/// The statements, and how many of them are unread.
fn counts(run: &Run) -> [u64; 2] {
    ["statements", "unread"].map(|key| run.json()[key].as_u64().unwrap())
}

fn gzipped(text: &str) -> Vec<u8> {
    let mut packed = Vec::new();
    let mut encoder = flate2::read::GzEncoder::new(text.as_bytes(), flate2::Compression::fast());
    std::io::Read::read_to_end(&mut encoder, &mut packed).unwrap();
    packed
}

impl Office {
    fn discover(&self, team: &str, arguments: &str) -> Run {
        self.run_as(team, &format!("discover {arguments} --format json"))
    }

    /// The gate's answer to dropping `id`, to which nobody has subscribed.
    fn gate_without_id(&self) -> Run {
        let without = testing::Orders::new("2.0.0", &["total", "note"]);
        self.folder.write(super::FILE, without.to_string());
        self.run("gate contracts")
    }
}
