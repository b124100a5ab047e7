//! A contract's versions, their texts and their exports.

use std::sync::Arc;

use api::Page;
use contract::Contract;
use formats::export::{Target, export};

use super::ContractsArea;
use crate::base::contracts::{self, Version, VersionRef, find_version};
use crate::base::{Actor, Paging, Result};
use crate::features::personal_data::examples;

impl ContractsArea<'_> {
    /// As much of a version as the format can hold.
    pub async fn export(
        self,
        actor: &Actor,
        id: &str,
        which: &VersionRef,
        target: Target,
    ) -> Result<String> {
        let (version, model) = self.version(actor, id, which).await?;
        tokio::task::spawn_blocking(move || {
            // The server may have given the number.
            let mut model = Contract::clone(&model);
            model.version = Some(version.version);
            Ok(export(&model, target)?.text)
        })
        .await?
    }

    /// Newest first.
    pub async fn versions(self, actor: &Actor, id: &str, paging: &Paging) -> Result<Page<Version>> {
        let mut store = self.db.browse(actor).await?;
        contracts::owner(&mut store, id).await?;
        let versions: Vec<Version> = sql!(
            "SELECT * FROM versions WHERE contract = $1 AND number < $2 ORDER BY number DESC LIMIT $3",
            id,
            paging.key(i64::MAX)?,
            paging.rows()
        )
        .all(&mut store)
        .await?;
        let versions = versions.into_iter().map(|v| v.at(store.now)).collect();
        Ok(paging.page(versions, |version: &Version| version.number))
    }

    pub async fn version(
        self,
        actor: &Actor,
        id: &str,
        which: &VersionRef,
    ) -> Result<(Version, Arc<Contract>)> {
        let mut store = self.db.browse(actor).await?;
        let version = find_version(&mut store, id, which).await?;
        let model = examples::model(&mut store, actor, id, &version.digest).await?;
        Ok((version, model))
    }

    /// The author's text, byte for byte. Outsiders get it without the examples of personal data.
    pub async fn source(self, actor: &Actor, id: &str, which: &VersionRef) -> Result<Vec<u8>> {
        let mut store = self.db.browse(actor).await?;
        let version = find_version(&mut store, id, which).await?;
        examples::source(&mut store, actor, id, &version.digest).await
    }
}
