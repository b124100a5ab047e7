//! How the server stores these types. Rust allows these impls only here or in `store`.

use store::{Column, Error, FromRow, Parameter, Result, Row, ToParameter};

use crate::{
    Answer, ContractFacts, ContractFile, ContractSummary, Health, HealthState, Membership, Percent,
    ProposalState, ReaderKind, ReviewState, Run, SourceKind, SubscriptionOrigin, UnmatchedResult,
};

/// Each is read from the columns that are named like its fields.
macro_rules! records {
    ($($name:ident { $($field:ident),* })*) => {$(
        impl FromRow for $name {
            fn from_row(row: &Row) -> Result<Self> {
                Ok(Self { $($field: Column::named(row, stringify!($field))?,)* })
            }
        }
    )*};
}

records! {
    ContractFacts {
        id, title, version, status, owner, offered_to, published_at, consumers, pii_fields,
        unreviewed_pii_fields, proposed_version, digest
    }
    ContractFile {
        contract, path, owner, published_from, repository, on_branch_since,
        maybe_on_branch_since, only_on_branch
    }
    Health {
        state, since, checked_at, data_updated_at, recent_runs, open_incidents
    }
    Membership {
        slug, governance, platform
    }
    Run {
        id, source, server, object, production, outcome, passed, failed, checked_at,
        data_updated_at, rows, completeness, error, part
    }
    UnmatchedResult {
        identity, team, source, name, checks, reason, seen_at
    }
}

impl FromRow for ContractSummary {
    fn from_row(row: &Row) -> Result<Self> {
        Ok(Self {
            facts: ContractFacts::from_row(row)?,
            health: Health::from_row(row)?,
        })
    }
}

macro_rules! stored_as_words {
    ($($name:ident),*) => {$(
        impl ToParameter for $name {
            const NULL: Parameter = Parameter::Text(None);

            fn to_parameter(&self) -> Parameter {
                self.as_str().to_parameter()
            }
        }

        impl Column for $name {
            fn at(row: &Row, index: usize) -> Result<Self> {
                let word = String::at(row, index)?;
                Self::parse(&word).ok_or_else(|| Error::unreadable(stringify!($name), word))
            }
        }
    )*};
}

stored_as_words!(
    Answer,
    HealthState,
    ProposalState,
    ReaderKind,
    ReviewState,
    SourceKind,
    SubscriptionOrigin
);

impl ToParameter for Percent {
    const NULL: Parameter = Parameter::Integer(None);

    fn to_parameter(&self) -> Parameter {
        self.millionths().to_parameter()
    }
}

impl Column for Percent {
    fn at(row: &Row, index: usize) -> Result<Self> {
        i64::at(row, index).map(Self::from_millionths)
    }
}
