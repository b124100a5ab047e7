//! The queries that are under way on a database or a warehouse, which would go on, and cost, without this program.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::time::{Duration, Instant};

use crate::warehouse::Fault;

const PATIENCE: Duration = Duration::from_secs(5);

static COUNT: AtomicUsize = AtomicUsize::new(0);
static IS_CANCELLED: AtomicBool = AtomicBool::new(false);
static IS_EXITING: AtomicBool = AtomicBool::new(false);
static BEFORE_CONNECTING: OnceLock<fn()> = OnceLock::new();

/// `prepare` is called before each connection to one. Until then no signal needs a handler.
pub fn before_connecting(prepare: fn()) {
    BEFORE_CONNECTING.get_or_init(|| prepare);
}

pub(crate) fn prepare() {
    BEFORE_CONNECTING.get().inspect(|prepare| prepare());
}

/// Has each query cancel itself, waits a few seconds for that, and lets no other begin.
pub fn cancel_all() {
    IS_CANCELLED.store(true, SeqCst);
    let started = Instant::now();
    while COUNT.load(SeqCst) > 0 && started.elapsed() < PATIENCE {
        std::thread::sleep(Duration::from_millis(10));
    }
}

/// Those who asked never learn of it, so none reports the interruption as a fault of the data.
pub fn cancel_all_and_exit(status: i32) -> ! {
    IS_EXITING.store(true, SeqCst);
    cancel_all();
    std::process::exit(status)
}

/// One query, from before it is sent until it has ended or was cancelled.
pub(crate) struct Running {
    started: Instant,
    limit: Duration,
}

impl Running {
    pub fn start(limit: Duration) -> Result<Self, Fault> {
        COUNT.fetch_add(1, SeqCst);
        let running = Self {
            started: Instant::now(),
            limit,
        };
        running.may_go_on().map(|()| running)
    }

    /// To be asked at least once a second. On an error the caller cancels the query.
    pub fn may_go_on(&self) -> Result<(), Fault> {
        if IS_CANCELLED.load(SeqCst) {
            Err(Fault::Stopped("the run was interrupted".into()))
        } else if self.started.elapsed() > self.limit {
            Err(Fault::Timeout)
        } else {
            Ok(())
        }
    }

    /// Resolves when it may not go on.
    pub async fn ended(&self) {
        while self.may_go_on().is_ok() {
            tokio::time::sleep(Duration::from_millis(50)).await;
        }
    }

    /// How long to wait before asking for the result again.
    pub fn pause(&self) -> Duration {
        (self.started.elapsed() / 10).clamp(Duration::from_millis(50), Duration::from_secs(1))
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        COUNT.fetch_sub(1, SeqCst);
        while IS_EXITING.load(SeqCst) {
            std::thread::park();
        }
    }
}
