use clap::{Args, CommandFactory};
use clap_complete::Shell;

use super::Answer;
use crate::failure::Failure;
use crate::{Cli, output};

/// Print a script that completes commands and flags in a shell
#[derive(Args)]
#[command(after_help = "Examples:
  countersign completions bash > ~/.local/share/bash-completion/completions/countersign
  countersign completions fish > ~/.config/fish/completions/countersign.fish")]
pub struct Completions {
    shell: Shell,
}

impl Completions {
    pub fn run(self) -> Result<Answer, Failure> {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Cli::command(), "countersign", &mut script);
        output::print(&String::from_utf8_lossy(&script))?;
        Ok(Answer::Yes)
    }
}
