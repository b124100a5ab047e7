//! A schema as other teams see it: without its secrets, and without its examples of personal data.

use serde_json::Value;

use super::reading::{self, Listing, Shown};
use super::{Result, SchemaType, StoredSchema, SubjectVersion, Which, schemas};
use crate::access::Action;
use crate::personal_data::examples;
use crate::store::Store;
use crate::{Actor, Catalog};

fn has_examples(schema: &StoredSchema) -> bool {
    schema.source.contains("\"example\"") || schema.source.contains("\"examples\"")
}

fn redacted(schema: &StoredSchema) -> Option<Vec<u8>> {
    let may_hold_any = schema.source.contains(['=', '@']) && schema.kind != SchemaType::Protobuf;
    let redacted = may_hold_any.then(|| contract::redact(schema.source.as_bytes()));
    Some(redacted??.bytes)
}

/// Whether some actor may get another text than was registered.
pub(super) fn depends_on_reader(schema: &StoredSchema) -> bool {
    has_examples(schema) || redacted(schema).is_some()
}

pub(super) async fn conceal(
    store: &mut Store,
    actor: &Actor,
    schema: &mut StoredSchema,
) -> Result<()> {
    let redacted = redacted(schema);
    if redacted.is_none() && !has_examples(schema) {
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
        // Those who register it need the very text. What no team owns is the admins'.
        if actor.may(Action::Gate(owner.as_deref().unwrap_or_default()))
            || (owner.is_none() && actor.admin)
        {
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
    Ok(())
}

impl Catalog {
    /// A consumer may look up the text that it was given, to learn its version.
    pub(super) async fn look_up_concealed(
        &self,
        actor: &Actor,
        subject: &str,
        text: &str,
        shown: Shown,
    ) -> Result<Option<SubjectVersion>> {
        let is_concealed = text.contains(contract::pii::HIDDEN) || text.contains("REDACTED");
        let json = |text: &str| serde_json::from_str::<Value>(text).ok();
        let Some(wanted) = is_concealed.then(|| json(text)).flatten() else {
            return Ok(None);
        };
        let listing = Listing {
            shown,
            ..Listing::default()
        };
        let numbers = self.version_numbers(actor, subject, listing).await?;
        let mut store = self.read().await?;
        for number in numbers.into_iter().rev() {
            let mut found =
                reading::version(&mut store, subject, Which::Number(number), shown).await?;
            conceal(&mut store, actor, &mut found.schema).await?;
            if json(&found.schema.source).as_ref() == Some(&wanted) {
                return Ok(Some(found));
            }
        }
        Ok(None)
    }
}
