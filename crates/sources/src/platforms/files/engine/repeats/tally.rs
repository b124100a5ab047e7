//! Counts the keys of each bucket. A hash only says where to look: keys are equal if their bytes are.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use hashbrown::HashTable;
use hashbrown::hash_table::Entry;

use super::Deadline;
use super::buckets::{BUCKETS, Buckets, KeyHasher, Keys, Room};
use super::spill::SpillError;

/// Fewer are not worth a thread.
const KEYS_FOR_A_THREAD: usize = 50_000;
/// What a distinct key takes beside its own bytes, at most.
const BYTES_FOR_A_KEY: usize = 64;

pub struct Tally {
    /// How many keys repeat an earlier one.
    pub repeats: u64,
    /// The most frequent of them, and the least among equals, whatever the order of the rows.
    pub most: BTreeSet<(Reverse<u64>, Vec<u8>)>,
    samples: usize,
}

impl Tally {
    /// All `parts` have one hasher. `None` if the time ran out.
    pub fn of(
        parts: &[Buckets],
        samples: usize,
        room: &Room,
        deadline: Deadline,
    ) -> Result<Option<Self>, SpillError> {
        let keys: usize = (0..BUCKETS).map(|bucket| keys_in(parts, bucket)).sum();
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        let threads = (keys / KEYS_FOR_A_THREAD).clamp(1, cores);
        let next = AtomicUsize::new(0);
        let work = || {
            let mut counter = Counter::new(
                samples,
                room,
                room.limit.after_bytes / 2 / threads,
                deadline,
            );
            while let bucket @ ..BUCKETS = next.fetch_add(1, Relaxed) {
                counter.count(parts, bucket)?;
            }
            Ok(counter.tally)
        };
        std::thread::scope(|scope| {
            // If a thread cannot start, the others take its buckets.
            let start = |_| std::thread::Builder::new().spawn_scoped(scope, work).ok();
            let others = Vec::from_iter((1..threads).filter_map(start));
            let mut all: Self = work()?;
            for other in others {
                let joined = other.join();
                let other = joined.unwrap_or_else(|panic| std::panic::resume_unwind(panic))?;
                all.repeats += other.repeats;
                for (Reverse(times), key) in other.most {
                    all.offer(times, &key);
                }
            }
            Ok(Some(all).filter(|_| !deadline.has_passed()))
        })
    }

    fn offer(&mut self, times: u64, key: &[u8]) {
        if self.most.len() == self.samples {
            match self.most.last() {
                Some(last) if (Reverse(times), key) < (last.0, &last.1) => self.most.pop_last(),
                _ => return,
            };
        }
        self.most.insert((Reverse(times), key.to_vec()));
    }
}

fn keys_in(parts: &[Buckets], bucket: usize) -> usize {
    parts.iter().map(|part| part.keys_in(bucket)).sum()
}

struct Counter<'a> {
    tally: Tally,
    room: &'a Room,
    /// For the distinct keys of one bucket.
    most_bytes: usize,
    deadline: Deadline,
    distinct: Distinct,
    buffer: Vec<u8>,
}

impl<'a> Counter<'a> {
    fn new(samples: usize, room: &'a Room, most_bytes: usize, deadline: Deadline) -> Self {
        Self {
            tally: Tally {
                repeats: 0,
                most: BTreeSet::new(),
                samples,
            },
            room,
            most_bytes,
            deadline,
            distinct: Distinct {
                hasher: KeyHasher::random(),
                places: HashTable::new(),
                bytes: Vec::new(),
                entries: Vec::new(),
            },
            buffer: Vec::new(),
        }
    }

    fn count(&mut self, parts: &[Buckets], bucket: usize) -> Result<(), SpillError> {
        let keys = keys_in(parts, bucket);
        if keys < 2 || self.deadline.has_passed() {
            return Ok(());
        }
        let (distinct, most_bytes) = (&mut self.distinct, self.most_bytes);
        distinct.start(keys.min(most_bytes / BYTES_FOR_A_KEY));
        for part in parts {
            let mut add = |keys: Keys| {
                distinct.add(keys);
                // One key cannot be split, however long it is.
                let fits = distinct.entries.len() < 2 || distinct.size() <= most_bytes;
                Ok(fits && !self.deadline.has_passed())
            };
            if !part.read(bucket, &mut self.buffer, &mut add)? {
                return self.split(parts, bucket);
            }
        }
        let repeats = keys - distinct.entries.len();
        self.tally.repeats += repeats as u64;
        if repeats > 0 {
            for entry in distinct.entries.iter().filter(|entry| entry.times > 1) {
                self.tally.offer(entry.times, entry.key(&distinct.bytes));
            }
        }
        Ok(())
    }

    /// For a bucket whose distinct keys do not fit in memory.
    fn split(&mut self, parts: &[Buckets], bucket: usize) -> Result<(), SpillError> {
        let mut finer = [Buckets::new(KeyHasher::random())];
        for part in parts {
            part.read(bucket, &mut self.buffer, &mut |keys| {
                keys.for_each(|key| finer[0].push(key));
                finer[0].make_room(self.room)?;
                Ok(!self.deadline.has_passed())
            })?;
        }
        (0..BUCKETS).try_for_each(|bucket| self.count(&finer, bucket))
    }
}

struct Distinct {
    hasher: KeyHasher,
    /// In `entries`, which the limit on memory keeps far shorter than this could count.
    places: HashTable<u32>,
    bytes: Vec<u8>,
    entries: Vec<Counted>,
}

struct Counted {
    start: usize,
    end: usize,
    times: u64,
}

impl Counted {
    fn key<'a>(&self, bytes: &'a [u8]) -> &'a [u8] {
        &bytes[self.start..self.end]
    }
}

impl Distinct {
    fn start(&mut self, expected: usize) {
        self.bytes.clear();
        self.entries.clear();
        self.places.clear();
        // A table that is at most half full seldom has to look twice. There is nothing to hash again.
        self.places.reserve(expected * 2, |_| 0);
    }

    fn size(&self) -> usize {
        self.bytes.len() + self.entries.len() * BYTES_FOR_A_KEY
    }

    fn add(&mut self, keys: Keys) {
        for key in keys {
            let key_at = |place: &u32| self.entries[*place as usize].key(&self.bytes);
            match self.places.entry(
                self.hasher.hash(key),
                |place| key_at(place) == key,
                |place| self.hasher.hash(key_at(place)),
            ) {
                Entry::Occupied(known) => self.entries[*known.get() as usize].times += 1,
                Entry::Vacant(free) => {
                    free.insert(self.entries.len() as u32);
                    let start = self.bytes.len();
                    self.bytes.extend_from_slice(key);
                    self.entries.push(Counted {
                        start,
                        end: self.bytes.len(),
                        times: 1,
                    });
                }
            }
        }
    }
}
