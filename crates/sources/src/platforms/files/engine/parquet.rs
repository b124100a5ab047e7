//! Parquet files as a table.

use std::sync::Arc;

use datafusion::arrow::datatypes::DataType;
use datafusion::catalog::TableProvider;
use datafusion::datasource::listing::ListingTableUrl;
use datafusion::error::Result;
use datafusion::prelude::{ParquetReadOptions, SessionContext};

use super::arrow_types::column;
use super::location::FileSet;
use super::store::Store;
use crate::{Column, Storage};

pub async fn open(
    context: &SessionContext,
    store: &Store,
    set: &FileSet,
) -> Result<(Arc<dyn TableProvider>, Vec<Column>)> {
    let url = |path: &str| ListingTableUrl::try_new(store.url(path)?, None);
    let first = &set.files[0];
    let every_file = set
        .files
        .iter()
        .map(|file| url(&file.path))
        .collect::<Result<Vec<_>>>()?;
    let any_name = ParquetReadOptions::new().file_extension("");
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
