//! The kinds of personal data that a record of processing tells apart.

use serde::{Deserialize, Serialize};

macro_rules! categories {
    ($($variant:ident $word:literal $label:literal)*) => {
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
        pub enum Category {
            $(#[serde(rename = $word)] $variant,)*
        }

        impl Category {
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            pub fn as_str(self) -> &'static str {
                match self {
                    $(Self::$variant => $word,)*
                }
            }

            pub fn label(self) -> &'static str {
                match self {
                    $(Self::$variant => $label,)*
                }
            }
        }
    };
}

categories! {
    Contact "contact" "Contact details"
    Name "name" "Name"
    Birth "birth" "Birth date or age"
    Demographic "demographic" "Demographics"
    GovernmentId "government_id" "Government id"
    Financial "financial" "Payment or income"
    Location "location" "Address or location"
    OnlineIdentifier "online_identifier" "Online identifier"
    Credential "credential" "Credential"
    Health "health" "Health"
    Biometric "biometric" "Biometric or genetic"
    Sensitive "sensitive" "Origin, belief or conviction"
    Other "other" "Other"
}

impl Category {
    pub fn parse(word: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|own| own.as_str() == word)
    }

    /// The category of what an author calls it: `email`, `birth date`.
    pub fn of_label(label: &str) -> Option<Self> {
        let of_a_person = ["person".to_owned()];
        let kind = || super::names::kind_of(&super::names::words(label), &of_a_person);
        match label.to_lowercase().as_str() {
            "payment" | "bank" | "card" => Some(Self::Financial),
            "device" | "network" | "cookie" => Some(Self::OnlineIdentifier),
            "medical" => Some(Self::Health),
            word => Self::parse(word).or_else(|| Some(kind()?.category)),
        }
    }

    /// Those of articles 9 and 10 of the GDPR, of which even a yes or no is personal.
    pub fn is_special(self) -> bool {
        matches!(self, Self::Health | Self::Biometric | Self::Sensitive)
    }
}
