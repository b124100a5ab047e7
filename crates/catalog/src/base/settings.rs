//! The installation's settings, each stored as JSON under its name.

use serde::Serialize;
use serde::de::DeserializeOwned;
use store::Json;

use crate::base::db::{Store, Tx};
use crate::base::error::Result;

pub(crate) async fn get<T: DeserializeOwned + Default>(store: &mut Store, name: &str) -> Result<T> {
    if !store.settings.contains_key(name) {
        let query = sql!("SELECT value FROM settings WHERE name = $1", name);
        let text = query.optional(store).await?;
        store.settings.insert(name.to_owned(), text);
    }
    store.settings[name]
        .as_ref()
        .map_or(Ok(T::default()), |text| {
            serde_json::from_str(text)
                .map_err(|cause| store::Error::unreadable("setting", cause).into())
        })
}

pub(crate) async fn set(tx: &mut Tx, name: &str, value: &(impl Serialize + Sync)) -> Result<()> {
    tx.settings.remove(name);
    sql!(
        "INSERT INTO settings (name, value) VALUES ($1, $2) ON CONFLICT (name) DO UPDATE SET value = excluded.value",
        name,
        Json(value)
    )
    .run(tx)
    .await
    .map(drop)
}

pub(crate) async fn remove(tx: &mut Tx, name: &str) -> Result<()> {
    tx.settings.remove(name);
    let query = sql!("DELETE FROM settings WHERE name = $1", name);
    query.run(tx).await.map(drop)
}
