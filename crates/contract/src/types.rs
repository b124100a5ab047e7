//! What a physical type such as `NUMERIC(9, 2)` or `timestamptz` says, in any dialect.

use crate::LogicalType;

/// The logical type that a database's, Avro's or Protobuf's type name stands for.
pub fn logical_type_of(physical: &str) -> Option<LogicalType> {
    Physical::parse(physical).logical_type()
}

/// A physical type without its spelling, so that synonyms are equal.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Physical {
    Text {
        length: Option<u64>,
        padded: bool,
    },
    Binary {
        length: Option<u64>,
    },
    Integer {
        bits: u32,
        unsigned: bool,
    },
    Decimal {
        precision: Option<u32>,
        scale: Option<u32>,
    },
    Float {
        bits: u32,
    },
    Boolean,
    Date,
    /// `digits` are those of the fraction of a second.
    Timestamp {
        zoned: bool,
        digits: u64,
    },
    Time {
        zoned: bool,
        digits: u64,
    },
    Array(Option<Box<Physical>>),
    Map(Option<Box<(Physical, Physical)>>),
    /// The members, where the type spells them out.
    Struct(Vec<(String, Physical)>),
    Json,
    Vector {
        dimensions: Option<u64>,
    },
    /// Read as text, though the database knows more: `uuid`, `inet`.
    Special(String),
    Unknown(String),
}

impl Physical {
    pub fn parse(text: &str) -> Self {
        Self::nested(&text.to_lowercase(), 0)
    }

    fn nested(text: &str, depth: usize) -> Self {
        let text = text.trim();
        let text = text.strip_suffix(" not null").unwrap_or(text);
        if depth > 16 {
            return Self::Unknown(without_spaces(text));
        }
        let inner = |text: &str| Self::nested(text, depth + 1);
        if let Some(element) = text
            .strip_suffix("[]")
            .or_else(|| text.strip_suffix(" array"))
        {
            return Self::Array(Some(Box::new(inner(element))));
        }
        let (head, arguments, tail) =
            match (text.find(['(', '<', '[']), text.rfind([')', '>', ']'])) {
                (Some(open), Some(close)) if open < close => (
                    &text[..open],
                    split_arguments(&text[open + 1..close]),
                    &text[close + 1..],
                ),
                _ => (text, Vec::new(), ""),
            };
        match (head.trim(), arguments.as_slice()) {
            ("nullable" | "lowcardinality" | "optional", [wrapped]) => inner(wrapped),
            ("array" | "list", [element]) => Self::Array(Some(Box::new(inner(element)))),
            ("map", [key, value]) => Self::Map(Some(Box::new((inner(key), inner(value))))),
            ("struct" | "record" | "row" | "object" | "tuple", members) => Self::Struct(
                members
                    .iter()
                    .map(|member| member.split_once([':', ' ']).unwrap_or((member, "")))
                    .map(|(name, kind)| (name.trim_matches(['`', '"']).to_owned(), kind))
                    .map(|(name, kind)| (name, inner(kind.trim_start_matches([':', ' ']))))
                    .collect(),
            ),
            // MariaDB shows a width, which has no other value.
            ("year", ["4"]) => Self::Unknown("year".into()),
            _ => Self::scalar(&format!("{head} {tail}"), &arguments)
                .unwrap_or_else(|| Self::Unknown(without_spaces(text))),
        }
    }

    fn scalar(name: &str, arguments: &[&str]) -> Option<Self> {
        let mut words: Vec<&str> = name.split([' ', '\t', '\n', '_', '-']).collect();
        let unsigned = words.contains(&"unsigned");
        words.retain(|word| !matches!(*word, "" | "unsigned" | "signed" | "zerofill"));
        let name = words.concat();
        let number = |index: usize| -> Option<u64> {
            arguments
                .get(index)?
                .split_whitespace()
                .next()?
                .parse()
                .ok()
        };
        let small = |index: usize| number(index).and_then(|n| u32::try_from(n).ok());
        let integer = |bits| Self::Integer { bits, unsigned };
        let natural = |bits| Self::Integer {
            bits,
            unsigned: true,
        };
        let digits = match &name {
            name if name.ends_with("millis") => 3,
            name if name.ends_with("nanos") => 9,
            _ => number(0).unwrap_or(6),
        };
        Some(match name.as_str() {
            "string"
            | "str"
            | "text"
            | "varchar"
            | "varchar2"
            | "nvarchar"
            | "nvarchar2"
            | "ntext"
            | "charactervarying"
            | "charvarying"
            | "nationalcharactervarying"
            | "clob"
            | "nclob"
            | "tinytext"
            | "mediumtext"
            | "longtext"
            | "utf8" => Self::Text {
                length: number(0),
                padded: false,
            },
            "char" | "character" | "nchar" | "bpchar" | "fixedstring" => Self::Text {
                length: number(0),
                padded: true,
            },
            "bytes" | "bytea" | "binary" | "varbinary" | "blob" | "tinyblob" | "mediumblob"
            | "longblob" | "raw" | "longraw" | "image" | "fixed" | "rowversion" => {
                Self::Binary { length: number(0) }
            }
            "tinyint" if number(0) == Some(1) => Self::Boolean,
            "bit" if number(0).unwrap_or(1) == 1 => Self::Boolean,
            "boolean" | "bool" => Self::Boolean,
            "tinyint" | "byteint" | "int1" | "i8" => integer(8),
            "smallint" | "int2" | "int16" | "short" | "smallserial" | "serial2" | "i16" => {
                integer(16)
            }
            "mediumint" => integer(24),
            "int" | "integer" | "int4" | "int32" | "sint32" | "sfixed32" | "serial" | "serial4"
            | "i32" => integer(32),
            "bigint" | "long" | "int8" | "int64" | "sint64" | "sfixed64" | "bigserial"
            | "serial8" | "i64" => integer(64),
            "hugeint" | "int128" | "i128" => integer(128),
            "uint8" | "utinyint" | "u8" => natural(8),
            "uint16" | "usmallint" | "u16" => natural(16),
            "uint32" | "uinteger" | "fixed32" | "u32" => natural(32),
            "uint64" | "ubigint" | "fixed64" | "u64" => natural(64),
            "uint128" | "u128" => natural(128),
            "decimal" | "numeric" | "number" | "dec" | "bignumeric" | "bigdecimal"
            | "decimal128" => Self::Decimal {
                precision: small(0),
                scale: small(1).or(small(0).map(|_| 0)),
            },
            "money" => Self::Decimal {
                precision: Some(19),
                scale: Some(4),
            },
            "smallmoney" => Self::Decimal {
                precision: Some(10),
                scale: Some(4),
            },
            "float" if number(0).is_some_and(|bits| bits > 24) => Self::Float { bits: 64 },
            "float" | "real" | "float4" | "float32" | "binaryfloat" | "f32" => {
                Self::Float { bits: 32 }
            }
            "double" | "doubleprecision" | "float8" | "float64" | "binarydouble" | "f64" => {
                Self::Float { bits: 64 }
            }
            "date" | "date32" => Self::Date,
            "timestamp"
            | "timestampntz"
            | "timestampwithouttimezone"
            | "datetime"
            | "datetime2"
            | "datetime64"
            | "smalldatetime"
            | "localtimestampmillis"
            | "localtimestampmicros"
            | "localtimestampnanos" => Self::Timestamp {
                zoned: false,
                digits,
            },
            "timestamptz"
            | "timestampltz"
            | "timestampwithtimezone"
            | "timestampwithlocaltimezone"
            | "datetimeoffset"
            | "timestampmillis"
            | "timestampmicros"
            | "timestampnanos"
            | "google.protobuf.timestamp" => Self::Timestamp {
                zoned: true,
                digits,
            },
            "time" | "timewithouttimezone" | "timemillis" | "timemicros" => Self::Time {
                zoned: false,
                digits,
            },
            "timetz" | "timewithtimezone" => Self::Time {
                zoned: true,
                digits,
            },
            "array" | "list" => Self::Array(None),
            "map" | "hstore" => Self::Map(None),
            "json" | "jsonb" | "variant" | "super" => Self::Json,
            "vector" => Self::Vector {
                dimensions: number(0).or(number(1)),
            },
            "uuid" | "uniqueidentifier" | "guid" => Self::Special("uuid".into()),
            "enum" | "set" | "xml" | "xmltype" | "inet" | "cidr" | "macaddr" | "citext"
            | "rowid" | "urowid" | "geography" | "geometry" => Self::Special(name),
            _ if name.starts_with("interval") => Self::Special("interval".into()),
            _ => return None,
        })
    }

    pub fn logical_type(&self) -> Option<LogicalType> {
        Some(match self {
            Self::Text { .. } | Self::Binary { .. } | Self::Special(_) => LogicalType::String,
            Self::Integer { .. } => LogicalType::Integer,
            Self::Decimal { .. } | Self::Float { .. } => LogicalType::Number,
            Self::Boolean => LogicalType::Boolean,
            Self::Date => LogicalType::Date,
            Self::Timestamp { .. } => LogicalType::Timestamp,
            Self::Time { .. } => LogicalType::Time,
            Self::Array(_) => LogicalType::Array,
            Self::Map(_) => LogicalType::Map,
            Self::Struct(_) | Self::Json => LogicalType::Object,
            Self::Vector { .. } => LogicalType::Vector,
            Self::Unknown(_) => return None,
        })
    }
}

impl std::fmt::Display for Physical {
    /// One spelling for all the synonyms.
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let size = |size: &Option<u64>| size.map(|n| format!("({n})")).unwrap_or_default();
        let clock = |zoned: &bool, digits: &u64| {
            let digits = size(&Some(*digits).filter(|digits| *digits != 6));
            format!("{}{digits}", if *zoned { "tz" } else { "" })
        };
        match self {
            Self::Text {
                length: None,
                padded: false,
            } => f.write_str("text"),
            Self::Text {
                length,
                padded: false,
            } => write!(f, "varchar{}", size(length)),
            Self::Text {
                length,
                padded: true,
            } => write!(f, "char{}", size(length)),
            Self::Binary { length } => write!(f, "binary{}", size(length)),
            Self::Integer { bits, unsigned } => {
                write!(f, "{}int{bits}", if *unsigned { "u" } else { "" })
            }
            Self::Decimal {
                precision: None,
                scale: None,
            } => f.write_str("decimal"),
            Self::Decimal { precision, scale } => {
                let precision = precision.map_or("*".to_owned(), |digits| digits.to_string());
                write!(f, "decimal({precision},{})", scale.unwrap_or(0))
            }
            Self::Float { bits } => write!(f, "float{bits}"),
            Self::Boolean => f.write_str("boolean"),
            Self::Date => f.write_str("date"),
            Self::Timestamp { zoned, digits } => write!(f, "timestamp{}", clock(zoned, digits)),
            Self::Time { zoned, digits } => write!(f, "time{}", clock(zoned, digits)),
            Self::Array(None) => f.write_str("array"),
            Self::Array(Some(element)) => write!(f, "array<{element}>"),
            Self::Map(None) => f.write_str("map"),
            Self::Map(Some(pair)) => write!(f, "map<{},{}>", pair.0, pair.1),
            Self::Struct(members) if members.is_empty() => f.write_str("struct"),
            Self::Struct(members) => {
                let members: Vec<String> = members
                    .iter()
                    .map(|(name, kind)| format!("{name}:{kind}"))
                    .collect();
                write!(f, "struct<{}>", members.join(","))
            }
            Self::Json => f.write_str("json"),
            Self::Vector { dimensions } => write!(f, "vector{}", size(dimensions)),
            Self::Special(name) | Self::Unknown(name) => f.write_str(name),
        }
    }
}

fn without_spaces(text: &str) -> String {
    text.split_whitespace().collect()
}

/// Splits at the commas that are outside all brackets.
fn split_arguments(text: &str) -> Vec<&str> {
    let mut depth = 0_usize;
    text.split(|c| {
        match c {
            '(' | '<' | '[' => depth += 1,
            ')' | '>' | ']' => depth = depth.saturating_sub(1),
            _ => {}
        }
        c == ',' && depth == 0
    })
    .map(str::trim)
    .filter(|argument| !argument.is_empty())
    .collect()
}
