//! The disk, a bucket, or one file in memory.

use std::io::{self, Cursor, Read};
use std::sync::Arc;

use datafusion::prelude::SessionContext;
use futures::{StreamExt, TryStreamExt};
use object_store::path::Path as Key;
use object_store::{ObjectStore, ObjectStoreExt};
use tokio::runtime::Handle;
use url::Url;

use super::bucket::{self, why};
use crate::{Error, cause};

#[derive(Clone)]
pub enum Store {
    Disk,
    Memory(Arc<[u8]>),
    Bucket {
        bucket: Url,
        client: Arc<dyn ObjectStore>,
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
        settings: &[(String, String)],
        runtime: &Handle,
    ) -> Result<(Self, String), Error> {
        let location = location.strip_prefix("file://").unwrap_or(location);
        if !super::super::is_in_bucket(location) {
            return Ok((Self::Disk, location.to_owned()));
        }
        let (bucket, path) = bucket::split(location)?;
        let client = bucket::client(&bucket, settings)
            .map_err(|why| Error::Unreachable(format!("cannot read `{bucket}`: {why}")))?;
        let store = Self::Bucket {
            bucket,
            client,
            runtime: runtime.clone(),
        };
        Ok((store, path.to_owned()))
    }

    pub fn register(&self, context: &SessionContext) {
        if let Self::Bucket { bucket, client, .. } = self {
            context.register_object_store(bucket, client.clone());
        }
    }

    /// What to call a path in a message.
    pub fn name(&self, path: &str) -> String {
        match (self, path.split_once(':').and(path.rsplit_once('@'))) {
            (Self::Memory(_), _) => path.to_owned(),
            (Self::Bucket { bucket, .. }, _) => format!("{bucket}/{path}"),
            // A mistyped database URL ends up here, with its password.
            (Self::Disk, Some((_, host))) => format!("…@{host}"),
            (Self::Disk, None) => path.split("password=").next().unwrap_or(path).to_owned(),
        }
    }

    pub fn url(&self, path: &str) -> io::Result<Url> {
        let invalid = |()| io::Error::other("its name cannot be made a URL");
        let Self::Bucket { bucket, .. } = self else {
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
            Self::Bucket { .. } if path.is_empty() || path.ends_with('/') => None,
            Self::Bucket {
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
            Self::Bucket {
                client, runtime, ..
            } => {
                let prefix = key(folder)?;
                let found: Vec<_> = match levels {
                    1 => (runtime.block_on(client.list_with_delimiter(Some(&prefix))))
                        .map(|found| found.objects),
                    _ => runtime.block_on(client.list(Some(&prefix)).try_collect()),
                }
                .map_err(why)?;
                files.extend(found.into_iter().map(|found| File {
                    path: found.location.to_string(),
                    size: found.size,
                }));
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

    /// The names of the folders in a folder. None if it is not there, or may not be listed.
    pub fn folders(&self, folder: &str) -> io::Result<Vec<String>> {
        let mut names: Vec<String> = match self {
            Self::Memory(_) => Vec::new(),
            Self::Disk => {
                let entries = std::fs::read_dir(if folder.is_empty() { "." } else { folder });
                let entries = entries.into_iter().flatten().flatten();
                let folders = entries.filter(|entry| entry.path().is_dir());
                let names = folders.map(|entry| entry.file_name().into_string());
                names.flatten().collect()
            }
            Self::Bucket {
                client, runtime, ..
            } => match runtime.block_on(client.list_with_delimiter(Some(&key(folder)?))) {
                Ok(found) => {
                    let names = found.common_prefixes.iter().filter_map(Key::filename);
                    names.map(str::to_owned).collect()
                }
                Err(error) => match why(error) {
                    error if is_forbidden(&error) => Vec::new(),
                    error => return Err(error),
                },
            },
        };
        names.retain(|name| !is_hidden(name));
        names.sort();
        Ok(names)
    }

    /// The first keys under a folder of a bucket, hidden ones too. `None` if it may not be listed.
    pub fn keys(&self, folder: &str, most: usize) -> io::Result<Option<Vec<String>>> {
        let Self::Bucket {
            client, runtime, ..
        } = self
        else {
            return Ok(None);
        };
        let found = client.list(Some(&key(folder)?)).take(most);
        let found = found.map_ok(|found| found.location.to_string());
        match runtime.block_on(found.try_collect()).map_err(why) {
            Err(error) if is_forbidden(&error) => Ok(None),
            keys => keys.map(Some),
        }
    }

    /// Without the right to list, S3 answers 403 for a key that is not there.
    pub fn has_key(&self, path: &str) -> io::Result<bool> {
        use object_store::Error::{NotFound, PermissionDenied};
        let Self::Bucket {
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

    /// `None` if there is no such file.
    pub fn bytes(&self, path: &str) -> io::Result<Option<Vec<u8>>> {
        let Some(file) = self.file(path)? else {
            return Ok(None);
        };
        let mut bytes = Vec::new();
        self.open(&file)?.read_to_end(&mut bytes)?;
        Ok(Some(bytes))
    }

    /// For libraries that read by the path of a [`Self::url`].
    pub fn client(&self) -> Arc<dyn ObjectStore> {
        match self {
            Self::Bucket { client, .. } => client.clone(),
            _ => Arc::new(object_store::local::LocalFileSystem::new()),
        }
    }

    pub fn open(&self, file: &File) -> io::Result<Box<dyn Read + Send>> {
        Ok(match self {
            Self::Memory(bytes) => Box::new(Cursor::new(bytes.clone())),
            Self::Disk => Box::new(std::fs::File::open(&file.path)?),
            Self::Bucket {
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

fn is_forbidden(error: &io::Error) -> bool {
    error.to_string().contains("403 Forbidden")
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

pub fn key(path: &str) -> io::Result<Key> {
    Key::parse(path).map_err(io::Error::other)
}

/// Reads an object in ranges, so that no request lasts long and each can be retried.
struct Download {
    client: Arc<dyn ObjectStore>,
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
