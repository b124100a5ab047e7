//! Many calls to a registry, a few at a time.

use std::sync::atomic::{AtomicUsize, Ordering};

use indicatif::{ProgressBar, ProgressStyle};

use crate::failure::Failure;

const CALLS_AT_ONCE: usize = 6;

/// It shows only on a terminal, and goes away when dropped.
pub fn progress(title: &'static str, length: usize) -> ProgressBar {
    let style = ProgressStyle::with_template("{msg:24} {wide_bar} {pos}/{len}");
    ProgressBar::new(length as u64)
        .with_style(style.expect("the template is fixed"))
        .with_message(title)
}

/// The results are in the items' order. The first failure stops the rest.
pub fn each<T: Sync, R: Send>(
    title: &'static str,
    items: &[T],
    work: impl Fn(&T) -> Result<R, Failure> + Sync,
) -> Result<Vec<R>, Failure> {
    let (bar, next) = (progress(title, items.len()), AtomicUsize::new(0));
    let worker = || {
        let mut done = Vec::new();
        loop {
            let index = next.fetch_add(1, Ordering::Relaxed);
            let Some(item) = items.get(index) else {
                return done;
            };
            done.push((
                index,
                work(item).inspect_err(|_| next.store(items.len(), Ordering::Relaxed)),
            ));
            bar.inc(1);
        }
    };
    let mut done: Vec<_> = std::thread::scope(|scope| {
        let threads: Vec<_> = (0..CALLS_AT_ONCE).map(|_| scope.spawn(worker)).collect();
        let joined = threads.into_iter().map(|thread| thread.join());
        joined
            .flat_map(|done| done.unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
            .collect()
    });
    done.sort_by_key(|(index, _)| *index);
    done.into_iter().map(|(_, result)| result).collect()
}
