//! What a schema refers to. It is only ever looked for in the registry.

use std::collections::HashSet;

use formats::registry::Referenced;

use super::reading::{Shown, find_version};
use super::{Code, Reference, Result, SubjectVersion, Which};
use crate::base::db::Store;

const MAX_REFERENCES: usize = 1000;
const MAX_BYTES: usize = 8 << 20;

/// The version that a reference names.
async fn follow(store: &mut Store, reference: &Reference, shown: Shown) -> Result<SubjectVersion> {
    let Reference {
        name,
        subject,
        version,
    } = reference;
    let which = match version {
        -1 => Which::Latest,
        number => Which::Number(*number),
    };
    let found = find_version(store, subject, which, shown).await?;
    found.ok_or_else(|| {
        Code::InvalidSchema.because(format!(
            "Invalid schema: the reference `{name}` names version {version} of `{subject}`, \
             which does not exist. Register that schema first."
        ))
    })
}

/// The references with `latest` made a number, and the ids of their schemas. Each must exist
/// already, so none can lead back to the schema that makes it.
pub(super) async fn pin(
    store: &mut Store,
    references: &[Reference],
    shown: Shown,
) -> Result<(Vec<Reference>, Vec<i64>)> {
    if references.len() > MAX_REFERENCES {
        return Err(too_many());
    }
    let (mut pinned, mut ids, mut names) = (Vec::new(), Vec::new(), HashSet::new());
    for reference in references {
        let found = follow(store, reference, shown).await?;
        let reference = Reference {
            version: found.version,
            ..reference.clone()
        };
        // A serializer repeats a file that two of its imports share.
        if pinned.contains(&reference) {
            continue;
        }
        if !names.insert(reference.name.clone()) {
            let name = reference.name;
            return Err(Code::InvalidSchema.because(format!(
                "Invalid schema: two different references have the name `{name}`."
            )));
        }
        pinned.push(reference);
        ids.push(found.schema.id);
    }
    Ok((pinned, ids))
}

/// The texts that these references lead to, at any depth, each after those that it needs.
pub(super) async fn texts(store: &mut Store, references: &[Reference]) -> Result<Vec<Referenced>> {
    enum Step {
        Enter(Reference),
        Leave(Referenced),
    }
    let mut steps: Vec<Step> = references.iter().rev().cloned().map(Step::Enter).collect();
    let (mut texts, mut seen, mut bytes) = (Vec::new(), HashSet::new(), 0);
    while let Some(step) = steps.pop() {
        let reference = match step {
            Step::Enter(reference) => reference,
            Step::Leave(text) => {
                texts.push(text);
                continue;
            }
        };
        // Where two versions come under one name, the one that the schema names itself counts.
        let own = references.iter().find(|own| own.name == reference.name);
        let reference = own.unwrap_or(&reference);
        if !seen.insert(reference.name.clone()) {
            continue;
        }
        let schema = follow(store, reference, Shown::All).await?.schema;
        bytes += schema.source.len();
        if seen.len() > MAX_REFERENCES || bytes > MAX_BYTES {
            return Err(too_many());
        }
        steps.push(Step::Leave(Referenced {
            name: reference.name.clone(),
            text: schema.source,
        }));
        steps.extend(schema.refs.into_iter().rev().map(Step::Enter));
    }
    Ok(texts)
}

fn too_many() -> super::Error {
    Code::InvalidSchema.because(
        "Invalid schema: its references lead to more than 1,000 schemas or 8 MiB, which is the limit.",
    )
}
