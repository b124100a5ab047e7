//! The formats and the modes, spelt as in Confluent's API.

use std::fmt;
use std::str::FromStr;

use contract::Problem;
use contract::problem::failure;
use contract::words::excerpt;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum SchemaType {
    Avro,
    Protobuf,
    Json,
}

impl SchemaType {
    pub const ALL: [Self; 3] = [Self::Avro, Self::Protobuf, Self::Json];

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Avro => "AVRO",
            Self::Protobuf => "PROTOBUF",
            Self::Json => "JSON",
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Compatibility {
    None,
    Backward,
    BackwardTransitive,
    Forward,
    ForwardTransitive,
    Full,
    FullTransitive,
}

impl Compatibility {
    pub const ALL: [Self; 7] = [
        Self::None,
        Self::Backward,
        Self::BackwardTransitive,
        Self::Forward,
        Self::ForwardTransitive,
        Self::Full,
        Self::FullTransitive,
    ];

    pub fn as_str(self) -> &'static str {
        match self {
            Self::None => "NONE",
            Self::Backward => "BACKWARD",
            Self::BackwardTransitive => "BACKWARD_TRANSITIVE",
            Self::Forward => "FORWARD",
            Self::ForwardTransitive => "FORWARD_TRANSITIVE",
            Self::Full => "FULL",
            Self::FullTransitive => "FULL_TRANSITIVE",
        }
    }

    /// Whether a new version is held against every earlier one, and not only the last.
    pub fn is_transitive(self) -> bool {
        matches!(
            self,
            Self::BackwardTransitive | Self::ForwardTransitive | Self::FullTransitive
        )
    }
}

macro_rules! spelt {
    ($kind:ty, $rule:literal, $what:literal) => {
        impl FromStr for $kind {
            type Err = Problem;

            fn from_str(name: &str) -> Result<Self, Problem> {
                let wanted = name.trim().replace('-', "_");
                let is_wanted = |known: &Self| known.as_str().eq_ignore_ascii_case(&wanted);
                Self::ALL.into_iter().find(is_wanted).ok_or_else(|| {
                    failure($rule, format!("`{}` is not {}", excerpt(name, 60), $what)).hint(
                        format!("use one of {}", Self::ALL.map(Self::as_str).join(", ")),
                    )
                })
            }
        }

        impl fmt::Display for $kind {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str(self.as_str())
            }
        }
    };
}

spelt!(SchemaType, "unknown-format", "a schema type");
spelt!(Compatibility, "unknown-mode", "a compatibility mode");
