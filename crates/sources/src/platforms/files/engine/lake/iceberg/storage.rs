//! The library's files, from the same stores as all others. Nothing can be written.

use std::collections::HashMap;
use std::fmt;
use std::ops::Range;
use std::sync::{Arc, Mutex, PoisonError};

use async_trait::async_trait;
use bytes::Bytes;
use futures::stream::BoxStream;
use iceberg::io::{
    FileMetadata, FileRead, FileWrite, InputFile, OutputFile, Storage, StorageConfig,
    StorageFactory,
};
use iceberg::{Error, ErrorKind, Result};
use object_store::path::Path as Key;
use object_store::{ObjectStore, ObjectStoreExt};
use serde::{Deserialize, Serialize};
use url::Url;

use super::super::super::bucket;
use super::super::super::store::{Store, key};
use crate::platforms::files::is_in_bucket;

pub const AZURE_ACCOUNT: &str = "AZURE_STORAGE_ACCOUNT_NAME";

/// The library wants it serialisable, and never makes use of that.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Stores {
    #[serde(skip)]
    settings: Vec<(String, String)>,
    /// Where the metadata says that the table is, and where it was found.
    #[serde(skip)]
    moved: Option<(String, Store, String)>,
    #[serde(skip)]
    clients: Arc<Mutex<HashMap<Url, Arc<dyn ObjectStore>>>>,
}

struct Object {
    client: Arc<dyn ObjectStore>,
    key: Key,
    path: String,
}

impl Stores {
    pub fn new(settings: Vec<(String, String)>) -> Self {
        Self {
            settings,
            ..Self::default()
        }
    }

    /// Iceberg's paths are whole ones, so a copy of a table would lead back to the original.
    pub fn with_table_at(self, location: &str, store: &Store, folder: &str) -> Self {
        let location = format!("{}/", plain(location).trim_end_matches('/'));
        Self {
            moved: Some((location, store.clone(), folder.to_owned())),
            ..self
        }
    }

    fn object(&self, written: &str) -> Result<Object> {
        let failed = |why: String| unreadable(written, why);
        let path = plain(written);
        let moved = self.moved.as_ref().and_then(|(location, store, folder)| {
            Some((store, format!("{folder}{}", path.strip_prefix(location)?)))
        });
        let (client, is_local, path) = match moved {
            Some((store, path)) => (store.client(), matches!(store, Store::Disk), path),
            None if is_in_bucket(&path) => {
                let (bucket, path) = bucket::split(&path).map_err(|own| failed(own.to_string()))?;
                let client = self.client(bucket).map_err(|own| failed(own.to_string()))?;
                (client, false, path.to_owned())
            }
            None => match path.split_once("://") {
                Some((scheme, _)) => {
                    let why = format!("its files are at a `{scheme}://` address");
                    return Err(Error::new(ErrorKind::FeatureUnsupported, why));
                }
                None => (Store::Disk.client(), true, path),
            },
        };
        let key = match is_local {
            true => Key::from_filesystem_path(&path).map_err(|own| bucket::root_cause(&own)),
            false => key(&path).map_err(|own| own.to_string()),
        };
        Ok(Object {
            client,
            key: key.map_err(failed)?,
            path: written.to_owned(),
        })
    }

    /// Each of Azure's accounts is a host of its own, to which a table must not lead a token.
    fn may_sign_in_at(&self, bucket: &Url) -> bool {
        let account = bucket.host_str().and_then(|host| host.split('.').next());
        let is_named =
            |(key, name): &(String, String)| key == AZURE_ACCOUNT && Some(&**name) == account;
        let is_the_tables = matches!(&self.moved, Some((_, Store::Bucket { bucket: own, .. }, _)) if own.host() == bucket.host());
        bucket.username().is_empty() || is_the_tables || self.settings.iter().any(is_named)
    }

    fn client(&self, bucket: Url) -> std::io::Result<Arc<dyn ObjectStore>> {
        let mut clients = self.clients.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(client) = clients.get(&bucket) {
            return Ok(client.clone());
        }
        if !self.may_sign_in_at(&bucket) {
            let why = format!("it is in another account; name that in {AZURE_ACCOUNT}");
            return Err(std::io::Error::other(why));
        }
        let client = bucket::client(&bucket, &self.settings)?;
        clients.insert(bucket, client.clone());
        Ok(client)
    }
}

/// Writers differ in how they spell a scheme.
fn plain(path: &str) -> String {
    match path.split_once(':') {
        Some(("file", rest)) => rest.strip_prefix("//").unwrap_or(rest).to_owned(),
        Some(("s3a" | "s3n", rest)) => format!("s3:{rest}"),
        _ => path.trim_start_matches("./").to_owned(),
    }
}

fn unreadable(path: &str, why: String) -> Error {
    Error::new(ErrorKind::Unexpected, format!("`{path}`: {why}"))
}

fn read_only<T>() -> Result<T> {
    Err(Error::new(
        ErrorKind::FeatureUnsupported,
        "the table is only read",
    ))
}

impl Object {
    fn failed(&self, error: object_store::Error) -> Error {
        unreadable(&self.path, bucket::root_cause(&error))
    }
}

#[async_trait]
impl FileRead for Object {
    async fn read(&self, range: Range<u64>) -> Result<Bytes> {
        let bytes = self.client.get_range(&self.key, range).await;
        bytes.map_err(|error| self.failed(error))
    }
}

#[async_trait]
#[typetag::serde]
impl Storage for Stores {
    async fn exists(&self, path: &str) -> Result<bool> {
        let object = self.object(path)?;
        match object.client.head(&object.key).await {
            Err(object_store::Error::NotFound { .. }) => Ok(false),
            found => found.map(|_| true).map_err(|error| object.failed(error)),
        }
    }

    async fn metadata(&self, path: &str) -> Result<FileMetadata> {
        let object = self.object(path)?;
        let found = object.client.head(&object.key).await;
        let size = found.map_err(|error| object.failed(error))?.size;
        Ok(FileMetadata { size })
    }

    async fn read(&self, path: &str) -> Result<Bytes> {
        let object = self.object(path)?;
        let bytes = async { object.client.get(&object.key).await?.bytes().await };
        bytes.await.map_err(|error| object.failed(error))
    }

    async fn reader(&self, path: &str) -> Result<Box<dyn FileRead>> {
        Ok(Box::new(self.object(path)?))
    }

    fn new_input(&self, path: &str) -> Result<InputFile> {
        Ok(InputFile::new(Arc::new(self.clone()), path.to_owned()))
    }

    async fn write(&self, _: &str, _: Bytes) -> Result<()> {
        read_only()
    }

    async fn writer(&self, _: &str) -> Result<Box<dyn FileWrite>> {
        read_only()
    }

    async fn delete(&self, _: &str) -> Result<()> {
        read_only()
    }

    async fn delete_prefix(&self, _: &str) -> Result<()> {
        read_only()
    }

    async fn delete_stream(&self, _: BoxStream<'static, String>) -> Result<()> {
        read_only()
    }

    fn new_output(&self, _: &str) -> Result<OutputFile> {
        read_only()
    }
}

#[typetag::serde]
impl StorageFactory for Stores {
    fn build(&self, _: &StorageConfig) -> Result<Arc<dyn Storage>> {
        Ok(Arc::new(self.clone()))
    }
}

/// Without the settings, which hold keys.
impl fmt::Debug for Stores {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Stores")
    }
}
