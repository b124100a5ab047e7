//! The temporary file for keys that do not fit in memory.
//!
//! Keys may be personal data. So the file has no name and only its owner's rights, the system removes it
//! however the process ends, and what stays on the disk is encrypted with a key that was never stored.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};

use ring::aead::{AES_256_GCM, Aad, LessSafeKey, Nonce, UnboundKey};
use ring::rand::SystemRandom;

use crate::cause;

#[derive(Debug, thiserror::Error)]
#[error(
    "the keys of a uniqueness check do not fit in memory, and cannot be kept in `{}`: {why}; set {} to a folder with room for them",
    folder.display(),
    if cfg!(windows) { "TMP" } else { "TMPDIR" }
)]
pub struct SpillError {
    folder: PathBuf,
    why: String,
}

impl SpillError {
    fn new(folder: &Path, error: &io::Error) -> Self {
        Self {
            folder: folder.to_owned(),
            why: cause(error),
        }
    }
}

pub struct SpillFile {
    folder: PathBuf,
    file: Mutex<File>,
    end: AtomicU64,
    key: LessSafeKey,
}

#[derive(Clone, Copy)]
pub struct Extent {
    start: u64,
    length: usize,
}

impl Extent {
    /// No place is written twice, so no nonce is used twice.
    fn nonce(self) -> Nonce {
        let mut bytes = [0; 12];
        bytes[..8].copy_from_slice(&self.start.to_le_bytes());
        Nonce::assume_unique_for_key(bytes)
    }
}

impl SpillFile {
    pub fn create(folder: &Path) -> Result<Self, SpillError> {
        let create = || {
            let key = ring::rand::generate::<[u8; 32]>(&SystemRandom::new())
                .and_then(|secret| UnboundKey::new(&AES_256_GCM, &secret.expose()))
                .map_err(|_| io::Error::other("the system gives no random numbers"))?;
            let file = tempfile::tempfile_in(folder)?;
            #[cfg(unix)]
            file.set_permissions(std::os::unix::fs::PermissionsExt::from_mode(0o600))
                // Some file systems have no rights.
                .ok();
            Ok(Self {
                folder: folder.to_owned(),
                file: Mutex::new(file),
                end: AtomicU64::new(0),
                key: LessSafeKey::new(key),
            })
        };
        create().map_err(|error| SpillError::new(folder, &error))
    }

    /// Leaves `bytes` empty.
    pub fn write(&self, bytes: &mut Vec<u8>) -> Result<Extent, SpillError> {
        let length = bytes.len() + AES_256_GCM.tag_len();
        let start = self.end.fetch_add(length as u64, Relaxed);
        let extent = Extent { start, length };
        (self.key)
            .seal_in_place_append_tag(extent.nonce(), Aad::empty(), bytes)
            .map_err(|_| self.error("a key is too long"))?;
        self.at(extent, |file| file.write_all(bytes))?;
        bytes.clear();
        Ok(extent)
    }

    pub fn read<'a>(&self, extent: Extent, room: &'a mut Vec<u8>) -> Result<&'a [u8], SpillError> {
        room.resize(room.len().max(extent.length), 0);
        let bytes = &mut room[..extent.length];
        self.at(extent, |file| file.read_exact(bytes))?;
        match self.key.open_in_place(extent.nonce(), Aad::empty(), bytes) {
            Ok(plain) => Ok(plain),
            Err(_) => Err(self.error("the file gave back other bytes than were written")),
        }
    }

    fn at(
        &self,
        extent: Extent,
        act: impl FnOnce(&mut File) -> io::Result<()>,
    ) -> Result<(), SpillError> {
        let mut file = self.file.lock().unwrap_or_else(PoisonError::into_inner);
        let done = (file.seek(SeekFrom::Start(extent.start))).and_then(|_| act(&mut file));
        done.map_err(|error| SpillError::new(&self.folder, &error))
    }

    fn error(&self, why: &str) -> SpillError {
        SpillError::new(&self.folder, &io::Error::other(why))
    }
}
