//! Where a type's name alone gives an import the wrong logical type, or none.

use contract::{Field, LogicalType};

/// `platform` is the type of the contract's server.
pub fn correct(field: &mut Field, platform: &str) {
    let written = field.physical_type.as_deref().unwrap_or("").to_lowercase();
    field.logical_type = match (platform, written.as_str()) {
        ("duckdb", "bit" | "bitstring") => Some(LogicalType::String),
        ("duckdb", "bignum" | "varint" | "uhugeint") => Some(LogicalType::Integer),
        ("duckdb", "timestamp_s" | "timestamp_ms" | "timestamp_ns") => Some(LogicalType::Timestamp),
        ("duckdb", "time_ns") => Some(LogicalType::Time),
        _ => field.logical_type,
    };
    let inner = field.items.iter_mut().chain(&mut field.keys);
    for own in inner.map(|own| &mut **own).chain(&mut field.fields) {
        correct(own, platform);
    }
}
