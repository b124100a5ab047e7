//! Keeps a second server away from what only one may use.

use std::fs::{File, TryLockError};
use std::path::Path;
use std::time::Duration;

use crate::{Error, Result};

/// A process that has just been killed takes a moment to let go of its locks.
const ATTEMPTS: u32 = 20;
const RETRY_DELAY: Duration = Duration::from_millis(100);

/// Keeps other processes out until it is dropped or its own process ends, however that happens.
pub struct Lock {
    _file: File,
}

impl Lock {
    /// Two servers in one folder would overwrite each other's files.
    pub async fn on_data_folder(folder: &Path) -> Result<Self> {
        let refusal = format!(
            "another server is using the data folder {}. Stop it first, or name another --data-dir.",
            folder.display()
        );
        Self::take(&folder.join("server.lock"), refusal).await
    }

    pub(crate) async fn take(path: &Path, refusal: String) -> Result<Self> {
        let folder = path.parent().unwrap_or(Path::new(""));
        std::fs::create_dir_all(folder)
            .map_err(|cause| Error::file("create the data folder", folder, cause))?;
        let failed = |cause| Error::file("lock", path, cause);
        // Windows locks no file that is open only for appending.
        let file = File::options()
            .create(true)
            .read(true)
            .append(true)
            .open(path);
        let file = file.map_err(failed)?;
        for _ in 0..ATTEMPTS {
            match file.try_lock() {
                Ok(()) => return Ok(Self { _file: file }),
                Err(TryLockError::WouldBlock) => tokio::time::sleep(RETRY_DELAY).await,
                Err(TryLockError::Error(cause)) => return Err(failed(cause)),
            }
        }
        Err(Error::Refused(refusal))
    }
}
