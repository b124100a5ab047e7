//! A contract in another format.

use catalog::contracts::VersionRef;
use formats::export::Target;
use serde::Deserialize;
use utoipa::IntoParams;
use utoipa_axum::routes;

use super::caller::Caller;
use super::contracts::{ContractPath, Text};
use super::input::{Path, Query};
use super::{Problem, Result, Routes};

pub(super) fn routes() -> Routes {
    Routes::new().routes(routes!(export_contract))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct ExportQuery {
    /// `odcs`, `odcs-json`, `avro`, `jsonschema`, `protobuf`, `sql`, `dbt`, `sodacl`, `soda`,
    /// `great-expectations` or `markdown`.
    to: String,
}

/// Export a contract
#[utoipa::path(get, path = "/contracts/{id}/export", tag = "Contracts", params(ContractPath, ExportQuery, VersionRef), responses(
    (status = 200, description = "As much of the contract as the format can hold.", body = String),
    (status = 422, description = "The format is unknown, or cannot hold this contract."),
))]
async fn export_contract(
    Caller { catalog, actor, .. }: Caller,
    Path(path): Path<ContractPath>,
    Query(query): Query<ExportQuery>,
    Query(which): Query<VersionRef>,
) -> Result<Text> {
    let target: Target = query
        .to
        .parse()
        .map_err(|unknown| Problem::from(catalog::Error::from(unknown)).field("to"))?;
    let text = catalog
        .contracts()
        .export(&actor, &path.id, &which, target)
        .await?;
    Ok(Text(text.into_bytes()))
}
