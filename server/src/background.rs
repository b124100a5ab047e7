//! Work that goes on beside the requests.

use std::time::Duration;

use tokio::task::JoinSet;

use crate::AppState;

const PAUSE: Duration = Duration::from_millis(500);

/// The work stops when the set is dropped.
pub(crate) fn start(state: &AppState) -> JoinSet<()> {
    let mut tasks = JoinSet::new();
    tasks.spawn(repeat("timers", state.clone(), |state| async move {
        state.catalog.run_timers().await
    }));
    tasks.spawn(repeat("search", state.clone(), |state| async move {
        state.catalog.update_index().await
    }));
    tasks.spawn(repeat("meanings", state.clone(), |state| async move {
        state.catalog.index_old_meanings().await
    }));
    tasks.spawn(repeat("live", state.clone(), |state| async move {
        state.live.follow(&state.catalog).await
    }));
    if state.settings.demo {
        tasks.spawn(repeat("demo", state.clone(), |state| async move {
            crate::demo::report_when_due(&state.catalog).await
        }));
    }
    tasks.spawn(repeat("deliveries", state.clone(), |state| async move {
        let AppState {
            catalog, settings, ..
        } = &state;
        settings
            .courier
            .deliver_due(catalog, &settings.public_url)
            .await
    }));
    tasks
}

/// A failure is logged once, not on every round until the database is back.
async fn repeat<F>(name: &'static str, state: AppState, work: impl Fn(AppState) -> F)
where
    F: Future<Output = catalog::Result<()>>,
{
    let mut last_failure = None;
    loop {
        let failure = work(state.clone())
            .await
            .err()
            .map(|cause| cause.to_string());
        if let Some(cause) = failure.as_ref().filter(|_| failure != last_failure) {
            tracing::error!("{name}: {cause}");
        }
        last_failure = failure;
        tokio::time::sleep(PAUSE).await;
    }
}
