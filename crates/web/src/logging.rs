//! The log, on standard error.

use tracing::Level;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

#[derive(Default, clap::Args)]
#[command(next_help_heading = "Log")]
pub struct LogFlags {
    /// Lines for people, or one JSON object a line
    #[arg(long, env = "COUNTERSIGN_LOG_FORMAT", value_name = "FORMAT")]
    #[arg(value_enum, ignore_case = true, default_value_t)]
    log_format: Format,
    /// The least that is logged. `debug` adds a line for every request
    #[arg(long, env = "COUNTERSIGN_LOG_LEVEL", value_name = "LEVEL")]
    #[arg(value_enum, ignore_case = true, default_value_t)]
    log_level: Threshold,
}

#[derive(Clone, Copy, Default, clap::ValueEnum)]
enum Format {
    #[default]
    Text,
    Json,
}

#[derive(Clone, Copy, Default, clap::ValueEnum)]
enum Threshold {
    Error,
    Warn,
    #[default]
    Info,
    Debug,
}

impl LogFlags {
    /// Of libraries only the errors are logged, at any level: their notes may quote secrets.
    pub fn start(&self) {
        let level = match self.log_level {
            Threshold::Error => Level::ERROR,
            Threshold::Warn => Level::WARN,
            Threshold::Info => Level::INFO,
            Threshold::Debug => Level::DEBUG,
        };
        let filter = Targets::new().with_default(Level::ERROR).with_targets([
            ("server", level),
            ("connections", level),
            ("catalog", level),
        ]);
        // Complaining that the log cannot be written would panic, when its disk is full.
        let lines = tracing_subscriber::fmt::layer()
            .with_writer(std::io::stderr)
            .with_ansi(false)
            .log_internal_errors(false);
        let log = tracing_subscriber::registry().with(filter);
        match self.log_format {
            Format::Text => log.with(lines).init(),
            Format::Json => {
                let objects = lines.json().flatten_event(true).with_span_list(false);
                log.with(objects).init();
            }
        }
    }
}

/// Starts the log with its defaults.
pub fn start_logging() {
    LogFlags::default().start();
}
