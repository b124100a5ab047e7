//! The values that an upgrade has put aside, and those that are known to be no secrets.

use std::collections::{BTreeSet, HashMap, HashSet};

use contract::{Ruling, Suspect};
use sha2::{Digest, Sha256};

use crate::base::db::{Store, Tx};
use crate::base::error::Result;
use crate::base::secrets;

record! {
    /// One way in which a suspected value was written.
    pub(crate) struct Kept {
        pub(crate) contract: String,
        pub(crate) tag: String,
        pub(crate) value: String,
        pub(crate) stand_in: String,
        pub(crate) written: Box<[u8]>,
        pub(crate) context: String,
    }
}

/// Messages quote values in lower case.
pub(crate) fn digest(value: &str) -> String {
    secrets::hash(value.to_ascii_lowercase())
}

pub(crate) fn tag<'a>(parts: impl IntoIterator<Item = &'a str>) -> String {
    let hash = Sha256::digest(secrets::hash_parts(parts));
    let bytes = hash.iter().take(contract::TAG_DIGITS / 2);
    String::from_iter(bytes.map(|byte| format!("{byte:02x}")))
}

impl Kept {
    /// Every replica gives it the same tag.
    pub(crate) fn of(
        salt: &str,
        contract: &str,
        suspect: &Suspect<'_>,
        ruling: fn(String) -> Ruling,
    ) -> Self {
        let form = suspect.stand_in(&ruling(String::new()));
        let tag = tag([salt, contract, suspect.written, &form]);
        Self {
            contract: contract.to_owned(),
            value: suspect.value.replace('\0', ""),
            stand_in: suspect.stand_in(&ruling(tag.clone())),
            written: suspect.written.as_bytes().into(),
            context: String::new(),
            tag,
        }
    }

    /// Whether it is this value, or its start where a message has cut it short.
    pub(crate) fn is(&self, value: &str) -> bool {
        let start = self.value.strip_suffix('…');
        self.value.eq_ignore_ascii_case(value)
            || start.is_some_and(|own| {
                value
                    .get(..own.len())
                    .is_some_and(|other| own.eq_ignore_ascii_case(other))
            })
    }

    /// Whether the value is a part of it.
    pub(crate) fn holds(&self, value: &str) -> bool {
        (self.value.to_ascii_lowercase()).contains(&value.to_ascii_lowercase())
    }

    /// The stand-in that publishing gives the value when it is not kept.
    pub(crate) fn untagged(&self) -> String {
        let plain = self.stand_in.replace(&format!("_{}", self.tag), "");
        // Under `Ruling::Distinct`, the start of the tag serves as a checksum.
        let mark = plain.trim_end_matches('"').split_once('-');
        match mark {
            Some((_, mark)) if self.tag.starts_with(mark) => plain.replace(&format!("-{mark}"), ""),
            _ => plain.clone(),
        }
    }

    pub(crate) async fn store(&self, tx: &mut Tx) -> Result<()> {
        // A document's own words say more than a message that quotes them, and come later.
        let insert = sql!(
            "INSERT INTO suspects (contract, tag, value, stand_in, written, context)
             VALUES ($1, $2, $3, $4, $5, $6)
             ON CONFLICT (contract, tag) DO UPDATE SET context = excluded.context",
            self.contract,
            self.tag,
            self.value,
            self.stand_in,
            *self.written,
            self.context
        );
        insert.run(tx).await.map(drop)
    }

    pub(crate) async fn forget(&self, tx: &mut Tx) -> Result<()> {
        let delete = sql!(
            "DELETE FROM suspects WHERE contract = $1 AND tag = $2",
            self.contract,
            self.tag
        );
        delete.run(tx).await.map(drop)
    }
}

/// The id is empty for the texts that belong to no contract.
pub(crate) async fn of_contract(store: &mut Store, id: &str) -> Result<Vec<Kept>> {
    sql!(
        "SELECT contract, tag, value, stand_in, written, context FROM suspects
         WHERE contract = $1 ORDER BY tag",
        id
    )
    .all(store)
    .await
}

/// Each value once, as its author wrote it. A copy in lower case or cut short is decided with it.
pub(crate) async fn undecided(store: &mut Store, id: &str) -> Result<Vec<Kept>> {
    let mut all = of_contract(store, id).await?;
    let is_folded = |text: &str| !text.contains(char::is_uppercase);
    all.sort_by_key(|own| is_folded(&own.value));
    let mut seen = BTreeSet::new();
    all.retain(|own| seen.insert(own.value.to_ascii_lowercase()));
    all.retain(|own| {
        let folded = own.value.to_ascii_lowercase();
        let Some(start) = folded.strip_suffix('…') else {
            return true;
        };
        let later = seen.range(start.to_owned()..);
        let mut longer = later.take_while(|other| other.starts_with(start));
        longer.all(|other| other.ends_with('…'))
    });
    all.sort_by(|one, other| one.tag.cmp(&other.tag));
    Ok(all)
}

/// `also_within` includes the values of which it is a part. Returns how many it has erased.
pub(crate) async fn purge(tx: &mut Tx, id: &str, value: &str, also_within: bool) -> Result<usize> {
    let delete = sql!(
        "DELETE FROM allowed_values WHERE contract = $1 AND digest = $2",
        id,
        digest(value)
    );
    let mut count = delete.run(tx).await? as usize;
    for own in of_contract(tx, id).await? {
        if own.is(value) || (also_within && own.holds(value)) {
            own.forget(tx).await?;
            count += 1;
        }
    }
    Ok(count)
}

/// What publishing does with the suspected values of one contract.
#[derive(Default)]
pub(crate) struct Rulings {
    allowed: HashSet<String>,
    /// By how they were written. With their tags, an author's file is still what is stored.
    written: HashMap<Box<[u8]>, Vec<Kept>>,
}

impl Rulings {
    pub(crate) async fn of(store: &mut Store, id: &str) -> Result<Self> {
        let allowed = sql!("SELECT digest FROM allowed_values WHERE contract = $1", id);
        let allowed: Vec<String> = allowed.all(store).await?;
        let mut written: HashMap<_, Vec<_>> = HashMap::new();
        for own in of_contract(store, id).await? {
            written.entry(own.written.clone()).or_default().push(own);
        }
        Ok(Self {
            allowed: allowed.into_iter().collect(),
            written,
        })
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.allowed.is_empty() && self.written.is_empty()
    }

    pub(crate) fn on(&self, suspect: &Suspect<'_>) -> Ruling {
        if self.allowed.contains(&digest(suspect.value)) {
            return Ruling::Leave;
        }
        let kept = self.written.get(suspect.written.as_bytes());
        let as_before = |ruling: fn(String) -> Ruling| {
            kept.into_iter().flatten().find_map(|own| {
                Some(ruling(own.tag.clone()))
                    .filter(|ruling| suspect.stand_in(ruling) == own.stand_in)
            })
        };
        let before = as_before(Ruling::Distinct).or_else(|| as_before(Ruling::Tag));
        before.unwrap_or(Ruling::Hide)
    }
}
