//! The disk, a bucket of an S3-compatible store, or one file in memory.

use std::io::{self, Cursor, Read};
use std::sync::Arc;
use std::time::Duration;

use datafusion::prelude::SessionContext;
use futures::{StreamExt, TryStreamExt};
use object_store::aws::{AmazonS3, AmazonS3Builder};
use object_store::path::Path as Key;
use object_store::{ObjectStore, ObjectStoreExt, RetryConfig};
use tokio::runtime::Handle;
use url::Url;

use crate::{Error, Options, cause};

#[derive(Clone)]
pub enum Store {
    Disk,
    Memory(Arc<[u8]>),
    S3 {
        bucket: Url,
        client: Arc<AmazonS3>,
        runtime: Handle,
    },
}

#[derive(Clone)]
pub struct File {
    pub path: String,
    pub size: u64,
}

impl Store {
    /// The store, and what the location says within it.
    pub fn of(
        location: &str,
        options: &Options,
        runtime: &Handle,
    ) -> Result<(Self, String), Error> {
        let location = location.strip_prefix("file://").unwrap_or(location);
        let Some(("s3" | "s3a", rest)) = location.split_once("://") else {
            return Ok((Self::Disk, location.to_owned()));
        };
        let (name, path) = rest.split_once('/').unwrap_or((rest, ""));
        let bucket = Url::parse(&format!("s3://{name}")).ok();
        let Some(bucket) = bucket.filter(|_| !name.is_empty() && !name.contains([':', '@'])) else {
            return Err(Error::unclear(
                "an S3 location looks like s3://bucket/path",
                "the keys go in AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY",
            ));
        };
        #[allow(
            deprecated,
            reason = "ring is the provider that the whole workspace builds"
        )]
        rustls::crypto::ring::default_provider()
            .install_default()
            .ok();
        let mut builder = AmazonS3Builder::new().with_retry(RetryConfig {
            max_retries: 3,
            retry_timeout: Duration::from_secs(60),
            ..RetryConfig::default()
        });
        for (key, value) in &options.s3_settings {
            if key.starts_with("AWS_ENDPOINT") && value.starts_with("http://") {
                builder = builder.with_allow_http(true);
            }
            if let Ok(key) = key.to_lowercase().parse() {
                builder = builder.with_config(key, value);
            }
        }
        let client = builder.with_bucket_name(name).build();
        let client = client.map_err(|error| {
            Error::Unreachable(format!("cannot read `{bucket}`: {}", why(error)))
        })?;
        let store = Self::S3 {
            bucket,
            client: Arc::new(client),
            runtime: runtime.clone(),
        };
        Ok((store, path.to_owned()))
    }

    pub fn register(&self, context: &SessionContext) {
        if let Self::S3 { bucket, client, .. } = self {
            context.register_object_store(bucket, client.clone());
        }
    }

    /// What to call a path in a message.
    pub fn name(&self, path: &str) -> String {
        match (self, path.split_once(':').and(path.rsplit_once('@'))) {
            (Self::Memory(_), _) => path.to_owned(),
            (Self::S3 { bucket, .. }, _) => format!("{bucket}/{path}"),
            // A mistyped database URL ends up here, with its password.
            (Self::Disk, Some((_, host))) => format!("…@{host}"),
            (Self::Disk, None) => path.split("password=").next().unwrap_or(path).to_owned(),
        }
    }

    pub fn url(&self, path: &str) -> io::Result<Url> {
        let invalid = |()| io::Error::other("its name cannot be made a URL");
        let Self::S3 { bucket, .. } = self else {
            let absolute = std::fs::canonicalize(path)?;
            let url = if absolute.is_dir() {
                Url::from_directory_path(absolute)
            } else {
                Url::from_file_path(absolute)
            };
            return url.map_err(invalid);
        };
        let mut url = bucket.clone();
        url.path_segments_mut()
            .map_err(invalid)?
            .extend(path.split('/'));
        Ok(url)
    }

    pub fn unreadable(&self, path: &str, error: &io::Error) -> Error {
        Error::Unreachable(format!(
            "cannot read `{}`: {}",
            self.name(path),
            cause(error)
        ))
    }

    /// `None` if there is no such file, or it is a folder.
    pub fn file(&self, path: &str) -> io::Result<Option<File>> {
        let size = match self {
            Self::Memory(bytes) => Some(bytes.len() as u64),
            Self::Disk => match std::fs::metadata(path) {
                Ok(found) if found.is_dir() => None,
                Ok(found) if found.is_file() => Some(found.len()),
                Ok(_) => {
                    return Err(io::Error::other(
                        "it can be read only once; save it as a file first",
                    ));
                }
                Err(error) if error.kind() == io::ErrorKind::NotFound => None,
                Err(error) => return Err(error),
            },
            Self::S3 { .. } if path.is_empty() || path.ends_with('/') => None,
            Self::S3 {
                client, runtime, ..
            } => match runtime.block_on(client.head(&key(path)?)) {
                Ok(found) => Some(found.size),
                Err(object_store::Error::NotFound { .. }) => None,
                Err(error) => return Err(why(error)),
            },
        };
        Ok(size.map(|size| File {
            path: path.to_owned(),
            size,
        }))
    }

    /// The files under a folder, which is empty or ends in `/`, down to so many levels.
    pub fn list(&self, folder: &str, levels: usize) -> io::Result<Vec<File>> {
        let mut files = Vec::new();
        match self {
            Self::Memory(_) => {}
            Self::Disk => walk(folder, levels, &mut files)?,
            Self::S3 {
                client, runtime, ..
            } => {
                let found = client.list(Some(&key(folder)?)).map_ok(|found| File {
                    path: found.location.to_string(),
                    size: found.size,
                });
                files = runtime.block_on(found.try_collect()).map_err(why)?;
                files.retain(|file| {
                    file.path
                        .get(folder.len()..)
                        .is_some_and(|own| !own.split('/').any(is_hidden))
                });
            }
        }
        files.sort_by(|a, b| a.path.cmp(&b.path));
        Ok(files)
    }

    /// The first keys under a folder of a bucket, hidden ones too. `None` if it may not be listed.
    pub fn keys(&self, folder: &str, most: usize) -> io::Result<Option<Vec<String>>> {
        let Self::S3 {
            client, runtime, ..
        } = self
        else {
            return Ok(None);
        };
        let found = client.list(Some(&key(folder)?)).take(most);
        let found = found.map_ok(|found| found.location.to_string());
        match runtime.block_on(found.try_collect()).map_err(why) {
            Err(error) if error.to_string().contains("403 Forbidden") => Ok(None),
            keys => keys.map(Some),
        }
    }

    /// Without the right to list, S3 answers 403 for a key that is not there.
    pub fn has_key(&self, path: &str) -> io::Result<bool> {
        use object_store::Error::{NotFound, PermissionDenied};
        let Self::S3 {
            client, runtime, ..
        } = self
        else {
            return Ok(false);
        };
        match runtime.block_on(client.head(&key(path)?)) {
            Ok(_) => Ok(true),
            Err(NotFound { .. } | PermissionDenied { .. }) => Ok(false),
            Err(error) => Err(why(error)),
        }
    }

    pub fn open(&self, file: &File) -> io::Result<Box<dyn Read + Send>> {
        Ok(match self {
            Self::Memory(bytes) => Box::new(Cursor::new(bytes.clone())),
            Self::Disk => Box::new(std::fs::File::open(&file.path)?),
            Self::S3 {
                client, runtime, ..
            } => Box::new(Download {
                client: client.clone(),
                runtime: runtime.clone(),
                key: key(&file.path)?,
                fetched: 0,
                size: file.size,
                part: Cursor::default(),
            }),
        })
    }
}

/// Such as Spark's `_SUCCESS` and `.crc` files.
fn is_hidden(name: &str) -> bool {
    name.starts_with('.') || (name.starts_with('_') && !name.contains('='))
}

/// Links to folders are not followed, since they can form a loop.
fn walk(folder: &str, levels: usize, files: &mut Vec<File>) -> io::Result<()> {
    for entry in std::fs::read_dir(if folder.is_empty() { "." } else { folder })? {
        let entry = entry?;
        let name = entry.file_name().to_string_lossy().into_owned();
        let path = format!("{folder}{name}");
        if is_hidden(&name) {
            continue;
        }
        if entry.file_type()?.is_dir() {
            if levels > 1 {
                walk(&format!("{path}/"), levels - 1, files)?;
            }
        } else if let Some(found) = entry.path().metadata().ok().filter(|found| found.is_file()) {
            let size = found.len();
            files.push(File { path, size });
        }
    }
    Ok(())
}

fn key(path: &str) -> io::Result<Key> {
    Key::parse(path).map_err(io::Error::other)
}

fn why(error: object_store::Error) -> io::Error {
    let mut root: &dyn std::error::Error = &error;
    while let Some(source) = root.source() {
        root = source;
    }
    // A store's refusal is XML that may quote the access key.
    let text = root.to_string();
    let message = text
        .split_once("<Message>")
        .and_then(|(_, rest)| rest.split('<').next());
    let status = text.split('<').next().unwrap_or("");
    io::Error::other(
        format!("{status}{}", message.unwrap_or(""))
            .trim_end_matches([':', ' '])
            .to_owned(),
    )
}

/// Reads an object in ranges, so that no request lasts long and each can be retried.
struct Download {
    client: Arc<AmazonS3>,
    runtime: Handle,
    key: Key,
    fetched: u64,
    size: u64,
    part: Cursor<Vec<u8>>,
}

impl Read for Download {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.part.position() == self.part.get_ref().len() as u64 && self.fetched < self.size {
            let end = self
                .size
                .min(self.fetched + self.fetched.clamp(1 << 20, 16 << 20));
            let part = self
                .runtime
                .block_on(self.client.get_range(&self.key, self.fetched..end));
            self.part = Cursor::new(part.map_err(why)?.into());
            self.fetched = end;
        }
        self.part.read(buffer)
    }
}
