use std::io::{self, IsTerminal};

use api::Bearer;
use clap::Args;
use reqwest::Method;

use super::Answer;
use crate::failure::{Failure, cause};
use crate::output;
use crate::remote::login::{self, TOKEN_VARIABLE, URL_VARIABLE};
use crate::remote::{Call, Server};

/// Check a team's token and save it for the commands that call the server
#[derive(Args)]
#[command(
    after_help = "The token is read from standard input, or else from COUNTERSIGN_TOKEN. Make one on your team's page.
In CI, set COUNTERSIGN_URL and COUNTERSIGN_TOKEN instead.

Example:
  countersign login https://contracts.example.com"
)]
pub struct Login {
    /// The server's address; COUNTERSIGN_URL unless given
    url: Option<String>,
    /// Taken only to refuse it without printing it.
    #[arg(hide = true)]
    token: Option<String>,
}

impl Login {
    pub fn run(self) -> Result<Answer, Failure> {
        if self.token.is_some() {
            return Err(
                Failure::new("a token in an argument would stay in the shell's history")
                    .hint("leave it out and paste it when asked, or send it on standard input"),
            );
        }
        let url = self.url.or(login::variable(URL_VARIABLE)).ok_or_else(|| {
            Failure::new("name the server").hint("countersign login https://contracts.example.com")
        })?;
        let login = login::Login {
            url: login::server_url(&url)?,
            token: read_token()?,
        };
        let bearer: Bearer =
            Server::new(login.clone())?.ask(Call::new(Method::GET, &["whoami"]))??;
        let file = login.save()?;
        let team = bearer.team.map_or("an admin".to_owned(), |team| team.slug);
        let limit = if bearer.read_only { ", read-only" } else { "" };
        output::print_lines(&[format!("Logged in to {} as {team}{limit}", login.url)])?;
        output::tell(&format!("The token is in {}", file.display()));
        Ok(Answer::Yes)
    }
}

fn read_token() -> Result<String, Failure> {
    let from_variable = login::variable(TOKEN_VARIABLE);
    let given = match io::stdin().is_terminal() {
        true if from_variable.is_some() => Ok(String::new()),
        true => rpassword::prompt_password("Token: "),
        false => io::stdin().lines().next().unwrap_or(Ok(String::new())),
    };
    let given =
        given.map_err(|error| Failure::new(format!("cannot read the token: {}", cause(&error))))?;
    Some(given.trim().to_owned())
        .filter(|token| !token.is_empty())
        .or(from_variable)
        .ok_or_else(|| Failure::new("no token was given").hint("send it on standard input"))
}

/// Forget the saved token
#[derive(Args)]
pub struct Logout {}

impl Logout {
    pub fn run(self) -> Result<Answer, Failure> {
        output::print(match login::Login::forget()? {
            true => "Logged out. The token itself works until your team revokes it\n",
            false => "No login was saved\n",
        })?;
        Ok(Answer::Yes)
    }
}
