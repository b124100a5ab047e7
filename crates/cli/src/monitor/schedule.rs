//! When to check a contract next.

use std::hash::{BuildHasher, RandomState};
use std::time::Duration;

use checks::Outcome;
use contract::{Contract, Promise};
use formats::results::Measured;
use jiff::Timestamp;

/// Up to this share of a wait is taken off, so that checks which began together drift apart.
const JITTER: f64 = 0.1;
/// Data that cannot be reached is left alone for up to this long, however tight its promises are.
const LONGEST_BACK_OFF: Duration = Duration::from_secs(15 * 60);

#[derive(Clone, Copy)]
pub struct Intervals {
    pub shortest: Duration,
    pub longest: Duration,
}

/// How the last run went.
pub struct Last {
    pub pace: Pace,
    /// How many runs before it went the same way.
    pub repeats: u32,
    pub took: Duration,
    /// Of each object that is fresh: how long it stays so, and what is promised.
    pub fresh_for: Vec<(Duration, Duration)>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Pace {
    Well,
    /// A check failed or could not run. Somebody is waiting to see it mended.
    Unwell,
    Unreachable,
}

pub fn random() -> u64 {
    RandomState::new().hash_one(())
}

pub fn fresh_for(contract: &Contract, outcome: &Outcome) -> Vec<(Duration, Duration)> {
    let (now, mut all) = (Timestamp::now(), Vec::new());
    for level in &contract.service_levels {
        let Promise::Freshness(limit) = level.promise else {
            continue;
        };
        let readings = outcome.objects.iter().flat_map(|object| &object.readings);
        let times = readings.filter_map(|reading| match reading.value {
            Measured::Time(newest) if reading.promise == level.key() => Some(newest),
            _ => None,
        });
        let arrivals = outcome
            .objects
            .iter()
            .filter_map(|object| object.arrived_at);
        let left = |newest| limit.checked_sub(now.duration_since(newest).unsigned_abs());
        all.extend(
            times
                .chain(arrivals)
                .filter_map(left)
                .map(|left| (left, limit)),
        );
    }
    all
}

impl Intervals {
    /// Twice in the time of its tightest promise.
    pub fn period(self, contract: &Contract) -> Duration {
        let times = (contract.service_levels.iter()).filter_map(|level| match level.promise {
            Promise::Freshness(limit) => Some(limit),
            Promise::Volume { per, .. } => per,
            _ => None,
        });
        let tightest = times.min().map_or(self.longest, |time| time / 2);
        tightest.clamp(self.shortest, self.longest)
    }

    /// `chance` is any random number.
    pub fn wait(self, period: Duration, last: &Last, chance: u64) -> Duration {
        let doubled = |first: Duration| first.saturating_mul(1 << last.repeats.min(24));
        let usual = match last.pace {
            Pace::Well => period,
            Pace::Unwell => doubled(period / 8).min(period),
            Pace::Unreachable => doubled(self.shortest).min(period.max(LONGEST_BACK_OFF)),
        };
        let jittered = usual.mul_f64(1.0 - JITTER * (chance % 1000) as f64 / 1000.0);
        // The server calls data stale by its own clock, so it must hear of a new load before then.
        let in_time = last.fresh_for.iter().map(|(left, limit)| {
            let lead = (*limit / 20).max(last.took * 2);
            left.checked_sub(lead * 2).map_or(*left, |_| *left - lead)
        });
        // The database gets at least as much rest as the check took.
        let wait = in_time.fold(jittered, Duration::min).max(last.took);
        wait.clamp(self.shortest, self.longest)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const fn minutes(count: u64) -> Duration {
        Duration::from_secs(count * 60)
    }

    const USUAL: Intervals = Intervals {
        shortest: minutes(1),
        longest: minutes(360),
    };

    fn last(pace: Pace, repeats: u32) -> Last {
        Last {
            pace,
            repeats,
            took: Duration::from_secs(1),
            fresh_for: Vec::new(),
        }
    }

    #[test]
    fn the_tightest_promise_sets_the_period() {
        let period = |levels: &str| {
            let head =
                "apiVersion: v3.1.0\nkind: DataContract\nid: c\nversion: 1.0.0\nstatus: active";
            let text = format!("{head}\nslaProperties: [{levels}]");
            USUAL.period(&contract::read(text.as_bytes()).unwrap().contract)
        };
        let latency = |time: &str| format!("{{property: latency, value: {time}}}");
        assert_eq!(period(""), minutes(360));
        assert_eq!(period(&latency("4, unit: d")), minutes(360));
        assert_eq!(period(&latency("10, unit: s")), minutes(1));
        let both = [latency("4, unit: h"), latency("1, unit: h")].join(",");
        assert_eq!(period(&both), minutes(30));
    }

    #[test]
    fn a_retry_comes_soon_and_then_backs_off() {
        let waits =
            |pace| [0, 1, 2, 7, u32::MAX].map(|n| USUAL.wait(minutes(80), &last(pace, n), 0));
        assert_eq!(waits(Pace::Unreachable), [1, 2, 4, 80, 80].map(minutes));
        assert_eq!(waits(Pace::Unwell), [10, 20, 40, 80, 80].map(minutes));
        let often = USUAL.wait(minutes(1), &last(Pace::Unreachable, 9), 0);
        assert_eq!(often, LONGEST_BACK_OFF);
    }

    #[test]
    fn jitter_only_brings_a_check_forward() {
        let waits = (0..2000).map(|chance| USUAL.wait(minutes(100), &last(Pace::Well, 0), chance));
        let waits = std::collections::BTreeSet::from_iter(waits);
        assert_eq!(waits.len(), 1000);
        assert!(
            waits
                .iter()
                .all(|wait| (minutes(90)..=minutes(100)).contains(wait))
        );
    }

    #[test]
    fn data_is_looked_at_before_it_would_be_called_stale() {
        let wait = |left| {
            let last = Last {
                fresh_for: vec![(minutes(left), minutes(200))],
                ..last(Pace::Well, 0)
            };
            USUAL.wait(minutes(100), &last, 0)
        };
        assert_eq!([190, 60, 9, 0].map(wait), [100, 50, 9, 1].map(minutes));
    }
}
