//! The `countersign-server` command.

use std::error::Error;
use std::io::Write;
use std::net::SocketAddr;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use catalog::{Catalog, Clock, Options};
use clap::builder::BoolishValueParser;
use clap::{Args, Parser};
use server::Settings;
use tokio::net::TcpListener;

/// So long the requests under way get to finish after a signal.
const GRACE: Duration = Duration::from_secs(10);

/// A catalog of data contracts in which a breaking change needs its consumers' signatures.
#[derive(Parser)]
#[command(name = "countersign-server", version)]
enum Command {
    /// Serve the catalog's pages and its API
    Serve(Box<Serve>),
    /// Make somebody an admin and print a link to choose a password, when no admin can sign in
    RecoverAdmin(server::RecoverAdmin),
}

#[derive(Args)]
#[command(
    after_help = "COUNTERSIGN_ADMIN_TOKEN, if set, is an admin's bearer token, for set-up by script."
)]
struct Serve {
    /// Fill an empty database with an invented shop, and let anyone sign in with one click
    #[arg(long, env = "COUNTERSIGN_DEMO", value_parser = BoolishValueParser::new())]
    demo: bool,
    /// The address and port to listen on
    #[arg(
        long,
        env = "COUNTERSIGN_LISTEN",
        value_name = "ADDR",
        default_value = "127.0.0.1:3000"
    )]
    listen: String,
    /// Also serve the schema registry at the root of this address and port
    #[arg(long, env = "COUNTERSIGN_REGISTRY_LISTEN", value_name = "ADDR")]
    registry_listen: Option<String>,
    /// The folder for the SQLite database and the search index
    #[arg(
        long,
        env = "COUNTERSIGN_DATA_DIR",
        value_name = "DIR",
        default_value = "data"
    )]
    data_dir: PathBuf,
    /// A postgres:// URL, to use PostgreSQL in place of SQLite
    #[arg(
        long,
        env = "COUNTERSIGN_DATABASE_URL",
        value_name = "URL",
        hide_env_values = true
    )]
    database_url: Option<String>,
    /// Let anyone browse the catalog without signing in
    #[arg(long, env = "COUNTERSIGN_PUBLIC_READ", value_parser = BoolishValueParser::new())]
    public_read: bool,
    /// The address under which people reach the server, for links and secure cookies
    #[arg(long, env = "COUNTERSIGN_PUBLIC_URL", value_name = "URL", value_parser = origin)]
    public_url: Option<String>,
    #[command(flatten)]
    delivery: server::DeliveryFlags,
    #[command(flatten)]
    sign_on: server::SignOnFlags,
}

fn origin(text: &str) -> Result<String, String> {
    let url = url::Url::parse(text)
        .ok()
        .filter(|url| matches!(url.scheme(), "http" | "https"));
    match url {
        Some(url) if url.path() == "/" => Ok(url.origin().ascii_serialization()),
        _ => Err(
            "give a scheme and a host with no path, like https://contracts.example.com".to_owned(),
        ),
    }
}

#[tokio::main]
async fn main() -> ExitCode {
    let command = Command::parse();
    server::start_logging();
    let outcome = match command {
        Command::Serve(arguments) => serve(*arguments).await,
        Command::RecoverAdmin(command) => command.run().await,
    };
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(cause) => {
            eprintln!("error: {cause}");
            ExitCode::FAILURE
        }
    }
}

async fn serve(arguments: Serve) -> Result<(), Box<dyn Error>> {
    let courier = arguments.delivery.courier()?;
    let sign_on = arguments.sign_on.provider()?.map(std::sync::Arc::new);
    if arguments.demo && sign_on.is_some() {
        return Err("--demo lets anyone sign in, so it cannot have single sign-on.".into());
    }
    let (listener, local_url) = listen(&arguments.listen, "--listen").await?;
    let registry = match arguments.registry_listen.filter(|at| !at.is_empty()) {
        Some(address) => Some(listen(&address, "--registry-listen").await?),
        None => None,
    };
    let catalog = Catalog::open(Options {
        data_dir: arguments.data_dir,
        database_url: arguments.database_url.filter(|url| !url.is_empty()),
        clock: Clock::system(),
    })
    .await?;
    let settings = Settings {
        public_url: arguments.public_url.unwrap_or_else(|| local_url.clone()),
        public_read: arguments.public_read,
        demo: arguments.demo,
        courier,
        sign_on,
        admin_token: std::env::var("COUNTERSIGN_ADMIN_TOKEN")
            .ok()
            .map(|token| token.trim().to_owned()),
    };

    let mut greeting = String::new();
    if settings.demo {
        server::demo::prepare(&catalog).await?;
    } else {
        catalog.leave_demo().await?;
        if let Some(secret) = catalog.set_up_link().await? {
            let link = format!("{}/join/{secret}", settings.public_url);
            greeting = format!("Create the first admin with this link, which works once: {link}\n");
        }
    }
    greeting.extend(
        registry
            .iter()
            .map(|(_, url)| format!("The schema registry is also at {url}\n")),
    );
    // A closed standard output is no reason to stop serving.
    writeln!(
        std::io::stdout(),
        "{greeting}Countersign is ready at {local_url}"
    )
    .ok();

    let overdue = async {
        stop_signal().await;
        tokio::time::sleep(GRACE).await;
    };
    let registry_routes = server::registry_router(catalog.clone(), settings.clone());
    let registry = async {
        let Some((listener, _)) = registry else {
            return Ok(());
        };
        axum::serve(listener, registry_routes)
            .with_graceful_shutdown(stop_signal())
            .await
    };
    let main = server::serve(listener, catalog.clone(), settings, stop_signal());
    tokio::select! {
        outcome = async { tokio::try_join!(main, registry) } => outcome.map(drop)?,
        () = overdue => return Ok(()),
    }
    catalog.close().await;
    Ok(())
}

async fn listen(address: &str, flag: &str) -> Result<(TcpListener, String), Box<dyn Error>> {
    let listener = TcpListener::bind(address).await.map_err(|cause| {
        format!("cannot listen on {address}: {cause}. Choose another address with {flag}.")
    })?;
    let url = local_url(listener.local_addr()?);
    Ok((listener, url))
}

fn local_url(address: SocketAddr) -> String {
    if address.ip().is_unspecified() {
        format!("http://localhost:{}", address.port())
    } else {
        format!("http://{address}")
    }
}

async fn stop_signal() {
    #[cfg(unix)]
    if let Ok(mut terminate) =
        tokio::signal::unix::signal(tokio::signal::unix::SignalKind::terminate())
    {
        tokio::select! {
            _ = terminate.recv() => return,
            Ok(()) = tokio::signal::ctrl_c() => return,
        }
    }
    if tokio::signal::ctrl_c().await.is_err() {
        std::future::pending::<()>().await;
    }
}
