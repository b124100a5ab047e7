//! Parquet files as a table.

use std::sync::Arc;

use datafusion::arrow::datatypes::{DataType, Schema};
use datafusion::catalog::TableProvider;
use datafusion::datasource::file_format::options::ReadOptions;
use datafusion::datasource::listing::ListingTableUrl;
use datafusion::error::{DataFusionError, Result};
use datafusion::prelude::{ParquetReadOptions, SessionContext};
use futures::{StreamExt, TryStreamExt};

use super::arrow_types::column;
use super::location::FileSet;
use super::parquet_schema::merged;
use super::store::Store;
use crate::{Column, Error, Storage, cause};

/// How many files' footers are fetched at once.
const READ_AHEAD: usize = 32;

type Opened = (Arc<dyn TableProvider>, Vec<Column>);

pub async fn open(context: &SessionContext, store: &Store, set: &FileSet) -> Result<Opened, Error> {
    let schema = schema(context, store, set).await?;
    let table = table(context, store, set, &schema).await;
    table.map_err(|error| unreadable(&set.name, &error))
}

fn unreadable(name: &str, error: &DataFusionError) -> Error {
    Error::Unreachable(format!(
        "cannot read `{name}`: {}",
        cause(error.find_root())
    ))
}

/// With each column that any file has.
async fn schema(context: &SessionContext, store: &Store, set: &FileSet) -> Result<Schema, Error> {
    let state = &context.state();
    let listing = &ParquetReadOptions::new()
        .file_extension("")
        .to_listing_options(&context.copied_config(), context.copied_table_options());
    let name = |at: usize| store.name(&set.files[at].path);
    let of_file = |at: usize| async move {
        let reading = async {
            let url = ListingTableUrl::try_new(store.url(&set.files[at].path)?, None)?;
            listing.infer_schema(state, &url).await
        };
        reading
            .await
            .map_err(|error: DataFusionError| unreadable(&name(at), &error))
    };
    let each = futures::stream::iter(0..set.files.len()).map(of_file);
    let schemas: Vec<_> = each.buffered(READ_AHEAD).try_collect().await?;
    merged(&schemas).map(Schema::new).map_err(|conflict| {
        Error::unclear(
            format!(
                "`{}` has types in `{}` and `{}` that do not fit together",
                conflict.column,
                name(conflict.earlier_file),
                name(conflict.file)
            ),
            "write them with one type, or choose some of the files with a glob",
        )
    })
}

async fn table(
    context: &SessionContext,
    store: &Store,
    set: &FileSet,
    schema: &Schema,
) -> Result<Opened> {
    let url = |path: &str| ListingTableUrl::try_new(store.url(path)?, None);
    let first = &set.files[0];
    let every_file = set
        .files
        .iter()
        .map(|file| url(&file.path))
        .collect::<Result<Vec<_>>>()?;
    let any_name = ParquetReadOptions::new().file_extension("").schema(schema);
    let mut frame = context.read_parquet(every_file, any_name).await?;
    let mut partitions: Vec<_> = set
        .partition(first)
        .into_iter()
        .map(|(name, _)| name)
        .collect();
    if partitions
        .iter()
        .any(|name| frame.schema().has_column_with_unqualified_name(name))
    {
        partitions.clear();
    }
    if let Some(name) = partitions.first() {
        // DataFusion takes the values of partitions only from a whole folder.
        let own = &first.path[set.base.len()..];
        let folder = &first.path[..set.base.len() + own.find(&format!("{name}=")).unwrap_or(0)];
        let extension = own.rfind('.').map_or("", |dot| &own[dot..]);
        let listed = tokio::task::block_in_place(|| store.list(folder, usize::MAX))?;
        if listed
            .iter()
            .filter(|file| file.path.ends_with(extension))
            .count()
            == set.files.len()
        {
            let columns = partitions
                .iter()
                .map(|name| (name.clone(), DataType::Utf8))
                .collect();
            let options = ParquetReadOptions::new()
                .file_extension(extension)
                .schema(schema)
                .table_partition_cols(columns);
            frame = context
                .read_parquet(
                    vec![url(if folder.is_empty() { "." } else { folder })?],
                    options,
                )
                .await?;
        }
    }
    let columns = frame.schema().fields().iter().map(|field| {
        let mut column = column(field);
        if partitions.contains(field.name()) {
            column.storage = Storage::Untyped;
        }
        column
    });
    let columns = columns.collect();
    Ok((frame.into_view(), columns))
}
