//! Whole keys, sorted into buckets by their hash, in memory or on disk. Equal keys share a bucket,
//! and a bucket is small enough to be counted in the processor's cache.

use std::hash::{BuildHasher, Hasher};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, PoisonError, Weak};

use foldhash::quality::RandomState;

use super::spill::{Extent, SpillError, SpillFile};
use crate::Spill;

pub const BUCKETS: usize = 256;
const LEAST_BLOCK_BYTES: usize = 256;
const MOST_BLOCK_BYTES: usize = 32 << 10;
const EXTENT_BYTES: usize = 1 << 20;
/// In place of a key's length, it says that eight bytes of length follow.
const LONG: u8 = u8::MAX;

// Of the whole process, which may check several contracts at once.
static HELD_BYTES: AtomicUsize = AtomicUsize::new(0);
static HOLDERS: AtomicUsize = AtomicUsize::new(0);

/// Its seed is random, so that no data is slow each time.
#[derive(Clone)]
pub struct KeyHasher(RandomState);

impl KeyHasher {
    pub fn random() -> Self {
        Self(RandomState::default())
    }

    #[inline(always)]
    pub fn hash(&self, key: &[u8]) -> u64 {
        let mut hasher = self.0.build_hasher();
        hasher.write(key);
        hasher.finish()
    }
}

/// Where keys may go. There is a file only while some are in it.
pub struct Room {
    pub limit: Spill,
    file: Mutex<Weak<SpillFile>>,
}

impl Room {
    pub fn new(limit: Spill) -> Self {
        let file = Mutex::default();
        Self { limit, file }
    }

    fn file(&self) -> Result<Arc<SpillFile>, SpillError> {
        let mut shared = self.file.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(file) = shared.upgrade() {
            return Ok(file);
        }
        let file = Arc::new(SpillFile::create(&self.limit.folder)?);
        *shared = Arc::downgrade(&file);
        Ok(file)
    }
}

/// Its blocks and extents hold keys, each after its length.
#[derive(Default)]
struct Bucket {
    open: Vec<u8>,
    keys: usize,
    full: Vec<Vec<u8>>,
    spilled: Vec<Extent>,
}

pub struct Buckets {
    hasher: KeyHasher,
    all: Box<[Bucket; BUCKETS]>,
    /// Its part of [`HELD_BYTES`].
    held: usize,
    file: Option<Arc<SpillFile>>,
}

impl Buckets {
    pub fn new(hasher: KeyHasher) -> Self {
        HOLDERS.fetch_add(1, Relaxed);
        Self {
            hasher,
            all: Box::new(std::array::from_fn(|_| Bucket::default())),
            held: 0,
            file: None,
        }
    }

    #[inline(always)]
    pub fn push(&mut self, key: &[u8]) {
        let bucket = &mut self.all[(self.hasher.hash(key) >> 56) as usize];
        if bucket.open.capacity() - bucket.open.len() < key.len() + 9 {
            self.held += bucket.open_block(key.len() + 9);
        }
        if key.len() < usize::from(LONG) {
            bucket.open.push(key.len() as u8);
        } else {
            bucket.open.push(LONG);
            bucket.open.extend((key.len() as u64).to_ne_bytes());
        }
        bucket.open.extend_from_slice(key);
        bucket.keys += 1;
    }

    /// Moves its keys to disk if memory is short and it has more than its share.
    pub fn make_room(&mut self, room: &Room) -> Result<(), SpillError> {
        let limit = room.limit.after_bytes;
        if HELD_BYTES.load(Relaxed) <= limit || self.held <= limit / HOLDERS.load(Relaxed) {
            return Ok(());
        }
        let file = self.file.insert(room.file()?);
        let mut bytes = Vec::new();
        for bucket in self.all.iter_mut() {
            let open = std::mem::take(&mut bucket.open);
            for block in bucket.full.drain(..).chain([open]) {
                bytes.extend_from_slice(&block);
                if bytes.len() >= EXTENT_BYTES {
                    bucket.spilled.push(file.write(&mut bytes)?);
                }
            }
            if !bytes.is_empty() {
                bucket.spilled.push(file.write(&mut bytes)?);
            }
        }
        HELD_BYTES.fetch_sub(std::mem::take(&mut self.held), Relaxed);
        Ok(())
    }

    pub fn keys_in(&self, bucket: usize) -> usize {
        self.all[bucket].keys
    }

    /// Gives a bucket's keys in batches, for as long as `take` says true. Says whether it gave all.
    pub fn read(
        &self,
        bucket: usize,
        buffer: &mut Vec<u8>,
        take: &mut dyn FnMut(Keys) -> Result<bool, SpillError>,
    ) -> Result<bool, SpillError> {
        let bucket = &self.all[bucket];
        for block in bucket.full.iter().chain([&bucket.open]) {
            if !take(Keys(block))? {
                return Ok(false);
            }
        }
        if let Some(file) = &self.file {
            for extent in &bucket.spilled {
                if !take(Keys(file.read(*extent, buffer)?))? {
                    return Ok(false);
                }
            }
        }
        Ok(true)
    }
}

impl Drop for Buckets {
    fn drop(&mut self) {
        HELD_BYTES.fetch_sub(self.held, Relaxed);
        HOLDERS.fetch_sub(1, Relaxed);
    }
}

impl Bucket {
    /// Gives the new block's size. A full one stays as it is, since to grow it would copy it.
    #[cold]
    fn open_block(&mut self, least: usize) -> usize {
        let usual = (self.open.capacity() * 2).clamp(LEAST_BLOCK_BYTES, MOST_BLOCK_BYTES);
        let size = usual.max(least);
        let full = std::mem::replace(&mut self.open, Vec::with_capacity(size));
        self.full.extend((!full.is_empty()).then_some(full));
        HELD_BYTES.fetch_add(size, Relaxed);
        size
    }
}

pub struct Keys<'a>(&'a [u8]);

impl<'a> Iterator for Keys<'a> {
    type Item = &'a [u8];

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        let (length, rest) = match self.0.split_first()? {
            (&LONG, rest) => {
                let (length, rest) = rest.split_first_chunk()?;
                (u64::from_ne_bytes(*length) as usize, rest)
            }
            (length, rest) => (usize::from(*length), rest),
        };
        let key;
        (key, self.0) = rest.split_at(length);
        Some(key)
    }
}
