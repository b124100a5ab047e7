//! The schema registry, and subjects that are bound to contracts.

mod annotations;
mod binding;
mod caches;
mod identity;
mod purging;
mod subjects;
mod texts;
mod ways_round;
mod whole_schema;

use catalog::contracts::VersionRef;
use catalog::registry::{
    Code, Compatibility, Error, Listing, NewSchema, Result, SchemaType, Which,
};
use serde_json::json;
use testing::{DAY, HOUR, Orders, TestDatabase};

use crate::support::*;

const SUBJECT: &str = "orders-value";

/// A record of strings with defaults. A field that is a JSON object stands as it is.
pub fn avro(fields: &[&str]) -> NewSchema {
    let field = |name: &&str| {
        serde_json::from_str(name).unwrap_or(json!({"name": name, "type": "string", "default": ""}))
    };
    let fields = Vec::from_iter(fields.iter().map(field));
    let schema = json!({"type": "record", "name": "Order", "fields": fields});
    NewSchema::new(SchemaType::Avro, schema.to_string())
}

fn bound(version: &str, fields: &[&str]) -> Orders {
    Orders::new(version, fields).with("registrySubject", SUBJECT)
}

/// The proposal that holds the schema.
#[track_caller]
fn held(result: Result<i64>) -> i64 {
    match result {
        Err(Error::Held { proposal, .. }) => proposal,
        other => panic!("it was not held: {other:?}"),
    }
}

#[track_caller]
fn assert_code<T: std::fmt::Debug>(result: Result<T>, expected: Code, words: &str) {
    match result {
        Err(Error::Refused(code, message)) if code == expected => assert_says(&message, words),
        other => panic!("expected {expected:?}, got {other:?}"),
    }
}

impl Shop {
    /// `orders` 1.1.0 stands on a schema. Finance reads `total`, and fraud reads `note`.
    async fn with_subject(database: TestDatabase) -> Self {
        Self::binding(database, bound("1.0.0", &FIELDS), &avro(&FIELDS)).await
    }

    async fn binding(database: TestDatabase, text: impl ToString, schema: &NewSchema) -> Self {
        let shop = Self::starting_with(database, text).await;
        shop.register(schema).await.unwrap();
        shop
    }

    async fn register(&self, schema: &NewSchema) -> Result<i64> {
        self.catalog
            .registration()
            .register_schema(self.owner(), SUBJECT.into(), schema)
            .await
    }

    async fn set_level(&self, level: Compatibility) {
        let set =
            self.catalog
                .registry()
                .configure_subject(self.owner(), SUBJECT.into(), level.into());
        set.await.unwrap();
    }

    async fn registered(&self) -> Vec<i64> {
        let numbers =
            self.catalog
                .registry()
                .version_numbers(self.owner(), SUBJECT, Listing::default());
        numbers.await.unwrap()
    }

    async fn model(&self) -> std::sync::Arc<contract::Contract> {
        let current = VersionRef::default();
        self.catalog
            .contracts()
            .version(self.owner(), "orders", &current)
            .await
            .unwrap()
            .1
    }

    async fn field_names(&self) -> Vec<String> {
        let model = self.model().await;
        Vec::from_iter(model.fields().iter().map(|at| at.field.name.clone()))
    }
}

impl Shop {
    /// Takes out what earlier releases did not store, and starts the server again.
    async fn upgrade(&mut self) {
        use sqlx::Connection;
        let mut raw = sqlx::AnyConnection::connect(&self.database.url())
            .await
            .unwrap();
        let overlays: Vec<(String, String)> =
            sqlx::query_as("SELECT digest, overlay FROM documents WHERE overlay IS NOT NULL")
                .fetch_all(&mut raw)
                .await
                .unwrap();
        for (digest, overlay) in overlays {
            let mut overlay: serde_json::Value = serde_json::from_str(&overlay).unwrap();
            for laid in overlay["schemas"].as_object_mut().unwrap().values_mut() {
                laid.as_object_mut().unwrap().remove("parts").unwrap();
            }
            let update = sqlx::query("UPDATE documents SET overlay = $1 WHERE digest = $2");
            update
                .bind(overlay.to_string())
                .bind(digest)
                .execute(&mut raw)
                .await
                .unwrap();
        }
        for statement in [
            "UPDATE registry_schemas SET identity_hash = NULL WHERE kind = 'AVRO'",
            "INSERT INTO settings (name, value) VALUES ('schemas_to_read_again', '')",
        ] {
            sqlx::query(statement).execute(&mut raw).await.unwrap();
        }
        self.0.catalog = self.database.open(1, &self.clock).await;
    }

    async fn look_up(&self, subject: &str, schema: &NewSchema) -> Result<(i64, i64)> {
        let shown = catalog::registry::Shown::Live;
        let found = self
            .catalog
            .registry()
            .look_up_schema(self.owner(), subject, schema, shown)
            .await?;
        Ok((found.version, found.schema.id))
    }

    async fn register_as(&self, subject: &str, schema: &NewSchema) -> i64 {
        let registered =
            self.catalog
                .registration()
                .register_schema(self.owner(), subject.into(), schema);
        registered.await.unwrap()
    }
}
