//! One contract checked on one of its servers, for `check` and `monitor`.

mod connections;
mod findings;
mod flags;
mod topic;

use std::collections::HashMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;

use checks::Options;
use contract::Contract;
use contract::address::servers_at;
use formats::results::Drift;
use jiff::Timestamp;
use sources::{Origin, PLATFORMS, Source};

pub use connections::{ConnectionFlags, Connections, Target, no_connection};
pub use findings::{Findings, is_row_policy};
pub use flags::{ReadFlags, duration};

use crate::failure::Failure;
use crate::remote::runs::Runs;

pub struct Attempt {
    pub result: Result<Findings, Stop>,
    /// Those that were to be checked.
    objects: Vec<String>,
    origin: Origin,
    at: Timestamp,
}

/// A failure before any object was read.
pub struct Stop {
    pub failure: Failure,
    /// For the server, so it quotes neither the data nor a mistyped URL.
    reason: String,
}

impl From<Failure> for Stop {
    fn from(failure: Failure) -> Self {
        let reason = "the check could not start; the output of `countersign check` says why";
        Self {
            failure,
            reason: reason.to_owned(),
        }
    }
}

impl From<sources::Error> for Stop {
    fn from(error: sources::Error) -> Self {
        match error {
            sources::Error::Unreachable(reason) => Self {
                failure: Failure::new(&reason),
                reason,
            },
            unclear => Failure::from(unclear).into(),
        }
    }
}

impl Attempt {
    pub fn of(
        contract: &Contract,
        target: &Target,
        options: &Options,
        progress: &(dyn Fn(&str) + Sync),
    ) -> Self {
        let mut options = Options {
            now: Timestamp::now(),
            ..options.clone()
        };
        options.source.remarks = sources::Remarks::default();
        if options.objects.is_empty() {
            options.objects.clone_from(&target.objects);
        }
        // It learns where the data is as soon as that is known, so that an error is reported there.
        let mut origin = Origin {
            server: target.server.clone(),
            ..Origin::default()
        };
        let result = guarded(|| {
            let mut source = source(contract, target, &origin)?;
            source.locate(contract, &options.objects, &mut origin)?;
            let is_topic = origin.place.platform.as_deref() == Some("kafka");
            if is_topic && (options.schema_only || options.explain || options.condition.is_some()) {
                let message = "--where, --schema-only and --explain are for tables and files";
                let hint = "of a topic, --messages COUNT reads fewer";
                return Err(Failure::new(message).hint(hint).into());
            }
            let outcome = checks::check(contract, source.as_ref(), &options, progress)?;
            let remarks = options.source.remarks.take();
            Ok(Findings::new(contract, outcome, remarks))
        });
        let all = |_| Vec::from_iter(contract.objects.iter().map(|own| own.name.clone()));
        Self {
            objects: checks::chosen_objects(contract, &options.objects).unwrap_or_else(all),
            at: options.now,
            result,
            origin,
        }
    }

    /// Gives what to tell the user. `drift` has the objects that were compared with the contract.
    pub fn send(&self, runs: &Runs, drift: HashMap<String, Vec<Drift>>) -> Result<String, Failure> {
        match &self.result {
            Ok(outcome) => runs.send_outcome(outcome, drift, &self.origin, self.at),
            Err(stop) => runs.send_error(&self.objects, &stop.reason, &self.origin, self.at),
        }
    }

    /// Which of the contract's servers was read, where that is clear.
    pub fn server(&self, contract: &Contract) -> Option<String> {
        let place = &self.origin.place;
        let is_address = !place.hosts.is_empty() || place.database.is_some();
        (self.origin.server.clone()).or_else(|| match servers_at(contract, place)[..] {
            [only] if is_address && !only.name.is_empty() => Some(only.name.clone()),
            _ => None,
        })
    }

    /// An error if no object at all could be checked.
    pub fn into_outcome(self) -> Result<Findings, Failure> {
        let outcome = self.result.map_err(|stop| stop.failure)?;
        match outcome.error() {
            Some(error) => Err(error.clone().into()),
            None => Ok(outcome),
        }
    }
}

/// A fault of this program on one contract must not end the work on the others.
pub fn guarded<T, E: From<Failure>>(work: impl FnOnce() -> Result<T, E>) -> Result<T, E> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|_| {
        let failure = Failure::new("the check ended with an internal error");
        Err(failure.hint("please report the message above").into())
    })
}

fn source(
    contract: &Contract,
    target: &Target,
    origin: &Origin,
) -> Result<Box<dyn Source>, Failure> {
    match target.address.as_deref() {
        Some(address) if address == Path::new("-") => Err(Failure::new(
            "the data is read more than once, so it cannot come from standard input",
        )
        .hint("save it as a file; for a stream of JSON Lines there is `countersign filter`")),
        Some(address) => Ok(PLATFORMS.source(address)?),
        None => (PLATFORMS.of_contract(contract, origin)).ok_or_else(|| no_data(contract, target)),
    }
}

/// Whether there is anywhere to look for the data.
pub fn has_source(contract: &Contract, target: &Target) -> bool {
    let origin = Origin {
        server: target.server.clone(),
        ..Origin::default()
    };
    target.address.is_some() || PLATFORMS.of_contract(contract, &origin).is_some()
}

fn no_data(contract: &Contract, target: &Target) -> Failure {
    let advice = &target.advice;
    match contract.servers.iter().any(|own| own.kind == "kafka") {
        true => Failure::new(
            "--data is missing, and the contract does not name one Kafka server with a `host`",
        )
        .hint(format!(
            "pass --data PATH|URL, or choose among its Kafka servers with --server NAME; {advice}"
        )),
        false => Failure::new("--data is missing, and no connection leads to its data")
            .hint(format!("pass --data PATH|URL; {advice}")),
    }
}

/// FNV-1a, which every release and machine works out alike.
pub fn short_hash(text: &str) -> u32 {
    let step = |hash: u32, byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193);
    text.bytes().fold(0x811c_9dc5, step)
}
