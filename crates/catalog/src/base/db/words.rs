//! Enums that are a word in the database and in the API alike.

/// Declares an enum whose variants are stored, sent and parsed as the given words.
/// A word is a `tt`, since utoipa overlooks a `literal` and would describe the variant's name.
macro_rules! words {
    ($(#[$meta:meta])* $visibility:vis enum $name:ident {
        $($(#[$variant_meta:meta])* $variant:ident = $word:tt,)*
    }) => {
        $(#[$meta])*
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
        #[derive(serde::Serialize, serde::Deserialize, utoipa::ToSchema)]
        $visibility enum $name {
            $($(#[$variant_meta])* #[serde(rename = $word)] $variant,)*
        }

        impl $name {
            pub fn as_str(self) -> &'static str {
                match self {
                    $(Self::$variant => $word,)*
                }
            }

            pub fn parse(word: &str) -> Option<Self> {
                match word {
                    $($word => Some(Self::$variant),)*
                    _ => None,
                }
            }
        }

        impl store::ToParameter for $name {
            const NULL: store::Parameter = store::Parameter::Text(None);

            fn to_parameter(&self) -> store::Parameter {
                self.as_str().to_parameter()
            }
        }

        impl store::Column for $name {
            fn at(row: &store::Row, index: usize) -> store::Result<Self> {
                let word = <String as store::Column>::at(row, index)?;
                Self::parse(&word).ok_or_else(|| store::Error::unreadable(stringify!($name), word))
            }
        }
    };
}
