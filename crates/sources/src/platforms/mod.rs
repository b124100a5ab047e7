//! One folder for each platform. Nothing outside a folder knows which platform it has to do with.

#[cfg(not(feature = "engines"))]
mod missing_engine;

/// Declares each folder, and lists its `PLATFORM`.
macro_rules! platforms {
    ($($folder:ident,)*) => {
        $(pub mod $folder;)*

        /// Every platform of this program.
        pub const PLATFORMS: crate::Platforms = crate::Platforms(&[$($folder::PLATFORM),*]);
    };
}

// Files come last, since they take any path.
platforms! {
    postgres,
    mysql,
    sqlite,
    duckdb,
    trino,
    snowflake,
    bigquery,
    databricks,
    redshift,
    kafka,
    files,
}
