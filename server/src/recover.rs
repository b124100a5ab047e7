//! The way back in when no admin can sign in.

use std::error::Error;
use std::path::PathBuf;

use catalog::{Catalog, Clock, Options};

#[derive(clap::Args)]
pub struct RecoverAdmin {
    /// The address of an account, or of a new one
    email: String,
    /// The server's data folder
    #[arg(
        long,
        env = "COUNTERSIGN_DATA_DIR",
        value_name = "DIR",
        default_value = "data"
    )]
    data_dir: PathBuf,
    /// The server's postgres:// URL, if it uses PostgreSQL
    #[arg(
        long,
        env = "COUNTERSIGN_DATABASE_URL",
        value_name = "URL",
        hide_env_values = true
    )]
    database_url: Option<String>,
    /// The address under which people reach the server, for the link
    #[arg(
        long,
        env = "COUNTERSIGN_PUBLIC_URL",
        value_name = "URL",
        default_value = "http://127.0.0.1:3000"
    )]
    public_url: String,
}

impl RecoverAdmin {
    /// Prints the link. The server may be running meanwhile.
    pub async fn run(self) -> Result<(), Box<dyn Error>> {
        let file = self.data_dir.join("countersign.db");
        let database_url = match self.database_url.filter(|url| !url.is_empty()) {
            Some(url) => url,
            None if file.is_file() => format!("sqlite:{}", file.display()),
            None => {
                let file = file.display();
                return Err(format!("there is no database at {file}. Name the server's with --data-dir or --database-url.").into());
            }
        };
        // The search index in the real folder belongs to the server.
        let scratch = tempfile::tempdir()?;
        let catalog = Catalog::open(Options {
            data_dir: scratch.path().to_owned(),
            database_url: Some(database_url),
            clock: Clock::system(),
        })
        .await?;
        let invitation = catalog.recover_admin(&self.email).await;
        catalog.close().await;
        let invitation = invitation?;
        let email = &invitation.person.email;
        eprintln!(
            "{email} is an admin. Choose a password with this link, which works once within 7 days:"
        );
        println!(
            "{}{}",
            self.public_url.trim_end_matches('/'),
            invitation.link()
        );
        Ok(())
    }
}
