//! Ctrl-C, once a database or a warehouse is open: its queries would go on without this program.

use std::sync::{Once, mpsc};

use tokio::runtime::Builder;

static WATCHING: Once = Once::new();

pub fn arm() {
    sources::running::before_connecting(|| {
        WATCHING.call_once(|| {
            watch(|status| {
                crate::output::tell("Interrupted; cancelling the queries");
                sources::running::cancel_all_and_exit(status)
            })
        })
    });
}

/// For a command that stops by itself, and calls `cancel_all`. A second signal ends it at once.
pub fn hand_to(stop: impl FnOnce() + Send + 'static) {
    WATCHING.call_once(|| {
        watch(|_| {
            watch(|status| std::process::exit(status));
            stop();
        })
    });
}

/// Returns once the handlers are in place. A driver in Go adapts only those that it finds at its start.
fn watch(handle: impl FnOnce(i32) + Send + 'static) {
    let (is_ready, ready) = mpsc::channel::<()>();
    std::thread::spawn(move || -> std::io::Result<()> {
        let runtime = Builder::new_current_thread().enable_io().build()?;
        runtime.block_on(signal(is_ready)).map(handle)
    });
    ready.recv().ok();
}

/// The exit status, as a shell gives it for that signal.
#[cfg(unix)]
async fn signal(is_ready: mpsc::Sender<()>) -> std::io::Result<i32> {
    use tokio::signal::unix::{SignalKind, signal};
    let mut interrupt = signal(SignalKind::interrupt())?;
    let mut end = signal(SignalKind::terminate())?;
    drop(is_ready);
    tokio::select! {
        _ = interrupt.recv() => Ok(130),
        _ = end.recv() => Ok(143),
    }
}

#[cfg(not(unix))]
async fn signal(is_ready: mpsc::Sender<()>) -> std::io::Result<i32> {
    drop(is_ready);
    tokio::signal::ctrl_c().await.map(|()| 130)
}
