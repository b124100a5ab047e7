//! The index's folder, read without mapping it into memory and written without waiting for the disk.
//!
//! Reading a mapped file that somebody has cut off kills the process. Here it is an error, and the
//! index rebuilds. What a power cut leaves half written fails its checksum at the next start.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::SystemTime;

use tantivy::directory::error::{DeleteError, LockError, OpenReadError, OpenWriteError};
use tantivy::directory::{
    AntiCallToken, DirectoryLock, FileHandle, Lock, MmapDirectory, OwnedBytes, TerminatingWrite,
    WatchCallback, WatchHandle, WritePtr,
};
use tantivy::{Directory, HasLen};

use super::lock;

const READ_AHEAD: usize = 32 << 10;

#[derive(Debug, Clone)]
pub(super) struct Files {
    folder: PathBuf,
    /// For all that maps nothing.
    standard: MmapDirectory,
}

impl Files {
    pub(super) fn open(folder: &Path) -> tantivy::Result<Self> {
        Ok(Self {
            folder: folder.to_owned(),
            standard: MmapDirectory::open(folder)?,
        })
    }
}

#[derive(Debug)]
struct Reading {
    file: File,
    /// Its length and time when it was opened. The index never changes a file.
    state: (u64, SystemTime),
    ahead: Mutex<Ahead>,
}

/// A merge reads a file from start to end, a few bytes at a time.
#[derive(Debug, Default)]
struct Ahead {
    last_end: usize,
    /// Bytes from this place on.
    kept: Option<(usize, OwnedBytes)>,
}

fn state(file: &File) -> io::Result<(u64, SystemTime)> {
    let metadata = file.metadata()?;
    Ok((metadata.len(), metadata.modified()?))
}

impl HasLen for Reading {
    fn len(&self) -> usize {
        self.state.0 as usize
    }
}

impl FileHandle for Reading {
    fn read_bytes(&self, range: Range<usize>) -> io::Result<OwnedBytes> {
        if range.is_empty() {
            return Ok(OwnedBytes::empty());
        }
        let mut ahead = lock(&self.ahead);
        let goes_on = std::mem::replace(&mut ahead.last_end, range.end) == range.start;
        if let Some((start, bytes)) = &ahead.kept
            && *start <= range.start
            && range.end <= start + bytes.len()
        {
            return Ok(bytes.slice(range.start - start..range.end - start));
        }
        if !goes_on || range.len() >= READ_AHEAD {
            drop(ahead);
            return self.read(range);
        }
        let end = (range.start + READ_AHEAD).min(self.len()).max(range.end);
        let bytes = self.read(range.start..end)?;
        ahead.kept = Some((range.start, bytes.clone()));
        Ok(bytes.slice(0..range.len()))
    }
}

impl Reading {
    fn read(&self, range: Range<usize>) -> io::Result<OwnedBytes> {
        let mut bytes = vec![0; range.len()];
        #[cfg(unix)]
        std::os::unix::fs::FileExt::read_exact_at(&self.file, &mut bytes, range.start as u64)?;
        #[cfg(windows)]
        std::os::windows::fs::FileExt::seek_read(&self.file, &mut bytes, range.start as u64)?;
        if state(&self.file)? != self.state {
            return Err(io::Error::other("one of its files was overwritten"));
        }
        Ok(OwnedBytes::new(bytes))
    }
}

struct Writing(File);

impl Write for Writing {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}

impl TerminatingWrite for Writing {
    fn terminate_ref(&mut self, _: AntiCallToken) -> io::Result<()> {
        self.flush()
    }
}

impl Directory for Files {
    fn get_file_handle(&self, path: &Path) -> Result<Arc<dyn FileHandle>, OpenReadError> {
        match File::open(self.folder.join(path)).and_then(|file| Ok((state(&file)?, file))) {
            Ok((state, file)) => Ok(Arc::new(Reading {
                file,
                state,
                ahead: Mutex::default(),
            })),
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => {
                Err(OpenReadError::FileDoesNotExist(path.to_owned()))
            }
            Err(cause) => Err(OpenReadError::wrap_io_error(cause, path.to_owned())),
        }
    }

    /// A file of this name can only be left from a commit that a crash cut short.
    fn open_write(&self, path: &Path) -> Result<WritePtr, OpenWriteError> {
        let file = File::create(self.folder.join(path))
            .map_err(|cause| OpenWriteError::wrap_io_error(cause, path.to_owned()))?;
        Ok(BufWriter::new(Box::new(Writing(file))))
    }

    fn atomic_write(&self, path: &Path, bytes: &[u8]) -> io::Result<()> {
        let path = self.folder.join(path);
        let draft = path.with_extension("new");
        fs::write(&draft, bytes)?;
        fs::rename(draft, path)
    }

    fn sync_directory(&self) -> io::Result<()> {
        Ok(())
    }

    fn delete(&self, path: &Path) -> Result<(), DeleteError> {
        self.standard.delete(path)
    }

    fn exists(&self, path: &Path) -> Result<bool, OpenReadError> {
        self.standard.exists(path)
    }

    fn atomic_read(&self, path: &Path) -> Result<Vec<u8>, OpenReadError> {
        self.standard.atomic_read(path)
    }

    fn acquire_lock(&self, lock: &Lock) -> Result<DirectoryLock, LockError> {
        self.standard.acquire_lock(lock)
    }

    fn watch(&self, _: WatchCallback) -> tantivy::Result<WatchHandle> {
        Ok(WatchHandle::empty())
    }
}
