//! Work that goes on beside the requests.

use std::time::{Duration, Instant};

use tokio::task::JoinSet;

use crate::AppState;

const PAUSE: Duration = Duration::from_millis(500);
const LOG_AGAIN_AFTER: Duration = Duration::from_secs(60);

/// The work stops when the set is dropped.
pub(crate) fn start(state: &AppState) -> JoinSet<()> {
    let mut tasks = JoinSet::new();
    tasks.spawn(repeat("timers", state.clone(), |state| async move {
        state.catalog.timers().run_due().await
    }));
    tasks.spawn(repeat("search", state.clone(), |state| async move {
        state.catalog.search().update_index().await
    }));
    tasks.spawn(repeat("namesakes", state.clone(), |state| async move {
        state.catalog.glossary().compare_changed_names().await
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
            .deliver_due(catalog.notifications(), &settings.public_url)
            .await
    }));
    tasks.spawn(repeat("destinations", state.clone(), |state| async move {
        let (area, settings) = (state.catalog.destinations(), &state.settings);
        area.send_due(&settings.courier, &settings.public_url).await
    }));
    for sender in state.settings.statuses.clone() {
        tasks.spawn(repeat("commit statuses", state.clone(), move |state| {
            let sender = sender.clone();
            async move {
                let statuses = state.catalog.commit_statuses();
                sender.send_due(statuses, &state.settings.public_url).await
            }
        }));
    }
    tasks
}

/// A failure that lasts is logged once a minute, not on every round.
async fn repeat<F>(name: &'static str, state: AppState, work: impl Fn(AppState) -> F)
where
    F: Future<Output = catalog::Result<()>>,
{
    let mut logged_at: Option<Instant> = None;
    loop {
        match work(state.clone()).await {
            Ok(()) => logged_at = None,
            Err(cause) if logged_at.is_none_or(|at| at.elapsed() >= LOG_AGAIN_AFTER) => {
                tracing::error!("{name}: {cause}");
                logged_at = Some(Instant::now());
            }
            Err(_) => {}
        }
        tokio::time::sleep(PAUSE).await;
    }
}
