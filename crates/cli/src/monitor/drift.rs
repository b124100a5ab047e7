//! Tables that have changed with no version to announce it.
//!
//! A table may always have differed from its contract, as where a `required` field has no
//! `NOT NULL`, and it may lag behind a release. Neither is a change of the table. So each run
//! leaves a memo of such differences, and only the others count.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use checks::Outcome;
use contract::{Change, Contract, Level, path};
use formats::results::Drift;
use formats::sync::Source;
use serde::{Deserialize, Serialize};
use sources::platforms::files::{Dataset, Reading as FileReading};
use sources::{PLATFORMS, Remark};

use super::log;
use crate::checking::{Findings, Target, short_hash};
use crate::failure::Failure;
use crate::input::{FileEncoding, Input, ReadOptions};

/// One reading of a database's schema serves all its contracts for this long, while none differs.
const KEPT_FOR: Duration = Duration::from_secs(300);

type Reading = Arc<Mutex<Option<(Instant, Result<Arc<Source>, String>)>>>;

#[derive(Default)]
pub struct Schemas(Mutex<HashMap<PathBuf, Reading>>);

/// A check that has just ended.
pub struct Sighting<'a> {
    pub contract: &'a Contract,
    pub text: &'a [u8],
    pub target: &'a Target,
    pub outcome: &'a Findings,
    pub memo: Option<&'a str>,
    pub period: Duration,
    pub started: Instant,
}

#[derive(Default)]
pub struct Found {
    /// For each object that was compared.
    pub changes: HashMap<String, Vec<Drift>>,
    pub memo: Option<String>,
}

/// All are hashes, so that the server keeps no text of the contract's.
#[derive(Serialize, Deserialize)]
struct Memo {
    text: u32,
    tolerated: BTreeSet<u32>,
    drifted: BTreeSet<u32>,
}

struct Difference {
    key: u32,
    /// A table or column is missing, or has another type. No contract was written for that.
    fails_a_check: bool,
    drift: Drift,
}

/// The faults that the check met, in the words of the diff where it has them, and its other breaks.
fn differences(outcome: &Outcome, mut changes: Vec<Change>) -> Vec<Difference> {
    changes.retain(|change| change.level == Level::Breaking);
    let mut all = Vec::new();
    for fault in outcome.checks.iter().filter(|own| own.is_structural_fault) {
        let told = Vec::from_iter(changes.extract_if(.., |change| change.path == fault.path));
        let own_words = || format!("`{}`: {}", fault.path, fault.message);
        all.push(Difference {
            key: short_hash(&fault.path),
            fails_a_check: true,
            drift: Drift {
                path: fault.path.clone(),
                message: told
                    .first()
                    .map_or_else(own_words, |own| own.message.clone()),
            },
        });
    }
    all.extend(changes.into_iter().map(|own| Difference {
        key: short_hash(&format!(
            "{} {} {:?} {:?}",
            own.rule, own.path, own.subject, own.after
        )),
        fails_a_check: false,
        drift: Drift {
            path: own.path,
            message: own.message,
        },
    }));
    all
}

/// Unlike `gate`, it tells no notes, which the check has told already.
fn lake(address: &Path) -> Result<Input, Failure> {
    let reading = FileReading {
        guesses_types: false,
        header_line: None,
        encoding: None,
    };
    let data = Dataset::open(address, reading)?;
    Input::of_database(
        data.ok_or_else(|| Failure::new("the table is gone"))?
            .schema,
    )
}

impl Schemas {
    /// As it was read at most `age` before `then`. One database's wait holds up no other's.
    fn source(&self, address: &Path, then: Instant, age: Duration) -> Result<Arc<Source>, String> {
        let mut all = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let reading = all.entry(address.to_owned()).or_default().clone();
        drop(all);
        let mut reading = reading.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, kept)) = reading.as_ref().filter(|(at, _)| *at + age >= then) {
            return kept.clone();
        }
        let at = Instant::now();
        let read = || {
            let input = match PLATFORMS.database(address) {
                Ok(Some(_)) => Input::read(address, FileEncoding::default())?,
                _ => lake(address)?,
            };
            Ok(Arc::new(Source::new(
                input.import(&ReadOptions::default())?,
                &[],
                "",
            )?))
        };
        let read = read().map_err(|failure: Failure| failure.in_one_line());
        reading.insert((at, read)).1.clone()
    }

    /// Each Delta or Iceberg table is compared by itself, since its folder may have any name.
    fn changes_in_lake(&self, seen: &Sighting, age: Duration) -> Result<Vec<Change>, String> {
        let mut changes = Vec::new();
        for (name, remark) in &seen.outcome.remarks {
            let mut objects = seen.contract.objects.iter();
            let is_checked = seen.outcome.objects.iter().any(|own| own.name == *name);
            let (Remark::Lake { address }, Some(object)) =
                (remark, objects.find(|own| is_checked && own.name == *name))
            else {
                continue;
            };
            let address = address.as_deref().map(Path::new);
            let Some(address) = address.or(seen.target.address.as_deref()) else {
                continue;
            };
            let source = self.source(address, seen.started, age)?;
            let mut object = object.clone();
            object.physical_name = match source.contracts() {
                [only] => only.objects.first().map(|own| own.name.clone()),
                _ => sources::stored_path(&object).pop().map(str::to_owned),
            };
            let here = Contract {
                objects: vec![object],
                servers: Vec::new(),
                ..seen.contract.clone()
            };
            changes.extend(source.differences(&here).map_err(|own| own.message)?);
        }
        Ok(changes)
    }

    /// None for plain files, whose columns the check itself has seen.
    fn changes(&self, seen: &Sighting, age: Duration) -> Result<Vec<Change>, String> {
        let is_database = |address: &&Path| matches!(PLATFORMS.database(address), Ok(Some(_)));
        let Some(address) = seen.target.address.as_deref().filter(is_database) else {
            return self.changes_in_lake(seen, age);
        };
        let mut here = seen.contract.clone();
        (here.servers).retain(|own| {
            seen.target
                .server
                .as_ref()
                .is_none_or(|name| own.name == *name)
        });
        (here.objects).retain(|own| {
            seen.outcome
                .objects
                .iter()
                .any(|other| other.name == own.name)
        });
        let source = self.source(address, seen.started, age)?;
        source.differences(&here).map_err(|problem| problem.message)
    }

    pub fn compare(&self, seen: &Sighting) -> Found {
        if seen.outcome.error().is_some() {
            return Found::default();
        }
        let memo = seen
            .memo
            .and_then(|own| serde_json::from_str::<Memo>(own).ok());
        let is_nothing_new = |changes: &Vec<Change>| {
            let all = differences(seen.outcome, changes.clone());
            match &memo {
                Some(memo) => all.iter().all(|own| memo.tolerated.contains(&own.key)),
                None => all.iter().all(|own| !own.fails_a_check),
            }
        };
        let changes = match self.changes(seen, seen.period.min(KEPT_FOR)) {
            Ok(changes) if !is_nothing_new(&changes) => self.changes(seen, Duration::ZERO),
            kept => kept,
        };
        let id = &seen.contract.id;
        let complain = |why| {
            log(&format!(
                "{id}: only its columns were compared with it: {why}"
            ))
        };
        let changes = changes.map_err(complain).ok();
        let is_complete = changes.is_some();

        let text = short_hash(&String::from_utf8_lossy(seen.text));
        let is_drift = |own: &Difference| match &memo {
            // A draft promises nothing yet, so no change to it needs a notice.
            _ if seen.contract.status == contract::Status::Draft => false,
            None => own.fails_a_check,
            Some(memo) if memo.text != text => memo.drifted.contains(&own.key),
            Some(memo) => !memo.tolerated.contains(&own.key),
        };
        let all = differences(seen.outcome, changes.unwrap_or_default()).into_iter();
        let (drifted, tolerated): (Vec<_>, Vec<_>) = all.partition(is_drift);
        let keys = |some: &[Difference]| some.iter().map(|own| own.key).collect();
        let mut next = Memo {
            text,
            tolerated: keys(&tolerated),
            drifted: keys(&drifted),
        };
        // What was not looked at is as it was.
        let is_all_read = seen.outcome.objects.iter().all(|own| own.unread.is_none());
        if let Some(memo) = memo.as_ref().filter(|_| !is_complete || !is_all_read) {
            next.tolerated.extend(&memo.tolerated);
            next.drifted.extend(&memo.drifted);
        }
        let mut changes = HashMap::new();
        for object in seen
            .outcome
            .objects
            .iter()
            .filter(|own| own.unread.is_none())
        {
            let own = drifted.iter().map(|own| own.drift.clone());
            let own = Vec::from_iter(own.filter(|own| path::is_within(&own.path, &object.name)));
            if is_complete || !own.is_empty() || next.drifted.len() == drifted.len() {
                changes.insert(object.name.clone(), own);
            }
        }
        // A first look that was cut short must not become what all later ones are held against.
        let is_sound = is_complete || memo.is_some_and(|memo| memo.text == text);
        Found {
            memo: serde_json::to_string(&next).ok().filter(|_| is_sound),
            changes,
        }
    }
}
