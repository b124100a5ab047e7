//! The flags that say how to read data.

use std::time::Duration;

use checks::Options;
use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use contract::encoding::{self, Encoding};
use sources::{DateOrder, DecimalMark, FileFormat};

use super::topic::TopicOptions;

#[derive(Args)]
#[command(next_help_heading = "Reading the data")]
pub struct ReadFlags {
    /// The time limit of each query, and of reading a topic
    #[arg(long, value_name = "DURATION", default_value = "10 minutes", value_parser = duration)]
    timeout: Duration,
    /// Let SQL rules call this function of the database too; may be repeated
    #[arg(long, value_name = "NAME")]
    allow_function: Vec<String>,
    /// The files' format, where their names do not show it
    #[arg(long, value_name = "FORMAT", value_parser = choice([("parquet", FileFormat::Parquet), ("csv", FileFormat::Csv), ("jsonl", FileFormat::JsonLines)]))]
    data_format: Option<FileFormat>,
    /// The encoding of CSV and JSON Lines files without a byte-order mark [default: the server's `encoding`, else utf-8]
    #[arg(long, value_name = "NAME", value_parser = encoding::named)]
    encoding: Option<&'static Encoding>,
    /// Whether 03/04/2026 in a CSV has the day or the month first
    #[arg(long, value_name = "ORDER", value_parser = choice([("dmy", DateOrder::DayFirst), ("mdy", DateOrder::MonthFirst)]))]
    date_order: Option<DateOrder>,
    /// The decimal mark of a CSV
    #[arg(long, value_name = "MARK", value_parser = choice([("point", DecimalMark::Point), ("comma", DecimalMark::Comma)]))]
    decimal: Option<DecimalMark>,
    /// A text that means null in a CSV, such as NA; may be repeated
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    null: Vec<String>,
    #[command(flatten)]
    kafka: TopicOptions,
}

fn choice<T, const N: usize>(all: [(&'static str, T); N]) -> impl TypedValueParser<Value = T>
where
    T: Copy + Send + Sync + 'static,
{
    PossibleValuesParser::new(all.map(|(name, _)| name)).try_map(move |chosen| {
        let found = all.iter().find(|(name, _)| *name == chosen);
        found
            .map(|(_, value)| *value)
            .ok_or("it is none of the possible values")
    })
}

pub fn duration(text: &str) -> Result<Duration, &'static str> {
    let duration = contract::quantity::parse_duration(text).filter(|duration| !duration.is_zero());
    duration.ok_or("write a number above zero and a unit, such as 30s, 10min or 2h")
}

impl ReadFlags {
    /// For all objects, and with no samples.
    pub fn options(&self) -> Options {
        Options {
            samples: 0,
            functions: self.allow_function.clone(),
            source: sources::Options {
                timeout: self.timeout,
                format: self.data_format,
                encoding: self.encoding,
                date_order: self.date_order,
                decimal_mark: self.decimal,
                nulls: self.null.clone(),
                store_settings: sources::store_settings(),
                max_messages: self.kafka.max_messages(),
                registry: Some(self.kafka.registry()),
                spill: sources::Spill::default(),
                remarks: sources::Remarks::default(),
            },
            ..Options::at(jiff::Timestamp::now())
        }
    }
}
