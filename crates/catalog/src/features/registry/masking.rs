//! A schema as other teams see it: without its secrets, and without its examples of personal data.

use serde_json::Value;

use super::reading::{self, Listing, Shown};
use super::schemas::{self, Incoming};
use super::{Presets, RegistryArea, Result, SchemaType, StoredSchema, SubjectVersion, Which};
use crate::base::Actor;
use crate::base::access::Action;
use crate::base::db::Store;
use crate::features::personal_data::examples;

fn has_examples(schema: &StoredSchema) -> bool {
    match schema.kind {
        SchemaType::Protobuf => schema.source.contains("example"),
        _ => schema.source.contains("\"example\"") || schema.source.contains("\"examples\""),
    }
}

fn redacted(schema: &StoredSchema) -> Option<Vec<u8>> {
    let lower = schema.source.to_ascii_lowercase();
    match schema.kind {
        _ if !contract::SECRET_SIGNS
            .iter()
            .any(|sign| lower.contains(sign)) =>
        {
            None
        }
        SchemaType::Protobuf => Some(contract::redact_protobuf(&schema.source)?.into_bytes()),
        _ => Some(contract::redact_schema(&schema.source)?.into_bytes()),
    }
}

/// Whether some actor may get something other than was registered.
pub(super) fn depends_on_reader(schema: &StoredSchema) -> bool {
    has_examples(schema)
        || redacted(schema).is_some()
        || schema.annotations.concealed() != schema.annotations
}

/// Those who register it need the very text. What no team owns is the admins'.
fn gets_it_whole(actor: &Actor, owner: Option<&str>) -> bool {
    actor.may(Action::Gate(owner.unwrap_or_default())) || (owner.is_none() && actor.admin)
}

/// `owner` is `None` for the registry's own.
pub(super) fn mask_presets(actor: &Actor, owner: Option<&str>, presets: &mut Presets) {
    if !gets_it_whole(actor, owner) {
        *presets = presets.concealed();
    }
}

pub(super) async fn mask(
    store: &mut Store,
    actor: &Actor,
    schema: &mut StoredSchema,
) -> Result<()> {
    let redacted = redacted(schema);
    let annotations = schema.annotations.concealed();
    if redacted.is_none() && !has_examples(schema) && annotations == schema.annotations {
        return Ok(());
    }
    let uses: Vec<(Option<String>, Option<String>)> = sql!(
        "SELECT DISTINCT r.owner, r.contract FROM registry_versions v
         JOIN registry_subjects r ON r.name = v.subject WHERE v.id = $1",
        schema.id
    )
    .all(store)
    .await?;
    let mut shows_examples = !has_examples(schema);
    for (owner, _) in &uses {
        if gets_it_whole(actor, owner.as_deref()) {
            return Ok(());
        }
        shows_examples |=
            examples::are_shown(store, actor, owner.as_deref().unwrap_or_default()).await?;
    }
    let mut source = redacted.unwrap_or_else(|| schema.source.clone().into_bytes());
    if !shows_examples {
        let parsed = schemas::parsed(store, schema).await?;
        let import = move || parsed.import("schema").ok().map(|own| own.into_contract());
        let model = tokio::task::spawn_blocking(import).await?;
        let contracts = Vec::from_iter(uses.into_iter().filter_map(|(_, contract)| contract));
        source = examples::hide_in_schema(store, source, model, contracts).await?;
    }
    schema.source = String::from_utf8_lossy(&source).into_owned();
    schema.annotations = annotations;
    Ok(())
}

impl RegistryArea<'_> {
    /// A consumer may look up the text that it was given, to learn its version.
    pub(super) async fn look_up_masked(
        self,
        actor: &Actor,
        subject: &str,
        incoming: &Incoming,
        shown: Shown,
    ) -> Result<Option<SubjectVersion>> {
        let text = incoming.schema.text();
        let annotations = incoming.annotations.without_empty_parts();
        let sent = serde_json::to_string(&annotations).unwrap_or_default();
        let is_concealed = [text, &sent]
            .iter()
            .any(|own| own.contains(contract::pii::HIDDEN) || own.contains("REDACTED"));
        // A hidden number in a Protobuf option is a plain 0.
        let may_be = incoming.schema.kind() == SchemaType::Protobuf && text.contains("example");
        if !is_concealed && !may_be {
            return Ok(None);
        }
        let json = |text: &str| serde_json::from_str::<Value>(text).ok();
        let wanted = json(text);
        let listing = Listing {
            shown,
            ..Listing::default()
        };
        let numbers = self.version_numbers(actor, subject, listing).await?;
        let mut store = self.db.read().await?;
        for number in numbers.into_iter().rev() {
            let mut found =
                reading::version(&mut store, subject, Which::Number(number), shown).await?;
            if !depends_on_reader(&found.schema) {
                continue;
            }
            mask(&mut store, actor, &mut found.schema).await?;
            let is_same = match &wanted {
                Some(_) => json(&found.schema.source) == wanted,
                None => found.schema.source == text,
            };
            let given = found.schema.annotations.without_empty_parts();
            if is_same && (annotations.is_empty() || annotations == given) {
                return Ok(Some(found));
            }
        }
        Ok(None)
    }
}
