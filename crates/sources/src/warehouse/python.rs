//! The Pythons that may have a driver, since a wheel's extras install them with pip.

use std::env::consts::EXE_SUFFIX;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use super::variable;

/// The first entry of the path is the working folder, which may hold somebody's pull request.
const PRELUDE: &str = "import sys; sys.path[:] = [p for p in sys.path if p]\n";

pub struct Python(PathBuf);

impl Python {
    pub fn running(&self, program: &str) -> Command {
        let mut command = Command::new(&self.0);
        command.args(["-X", "utf8", "-c", &format!("{PRELUDE}{program}")]);
        command
    }

    /// Each Python at hand that has this package, with the package's folder.
    pub fn having(package: &str) -> impl Iterator<Item = (Self, PathBuf)> {
        const FIND: &str = "import importlib.util; \
            print(importlib.util.find_spec(sys.argv[1]).submodule_search_locations[0])";
        let scripts = if cfg!(windows) { "Scripts" } else { "bin" };
        let active = variable("VIRTUAL_ENV").and_then(|own| within(&Path::new(&own).join(scripts)));
        let pythons = (own().into_iter().chain(active)).chain(["python3".into(), "python".into()]);
        pythons.map(Self).filter_map(move |python| {
            let mut command = python.running(FIND);
            let output = command.arg(package).stdin(Stdio::null()).output().ok()?;
            let folder = String::from_utf8(output.stdout).ok()?;
            (output.status.success()).then(|| (python, folder.trim().into()))
        })
    }
}

fn within(folder: &Path) -> Option<PathBuf> {
    let files = ["python", "python3"].map(|name| folder.join(format!("{name}{EXE_SUFFIX}")));
    files.into_iter().find(|file| file.is_file())
}

/// The one that this program was installed for. pipx and uv link to the program, and activate nothing.
fn own() -> Option<PathBuf> {
    let program = std::env::current_exe().ok()?;
    let program = match program.is_symlink() {
        true => program.canonicalize().ok()?,
        false => program,
    };
    let scripts = program.parent()?;
    // On Windows, only a virtual environment has its Python among the scripts.
    within(scripts).or_else(|| within(scripts.parent().filter(|_| scripts.ends_with("Scripts"))?))
}

/// How to add a package to this program's own environment, if it has one.
pub fn how_to_install(package: &str) -> Option<String> {
    let python = own()?;
    let environment = python.ancestors().nth(2)?;
    let settings = std::fs::read_to_string(environment.join("pyvenv.cfg")).unwrap_or_default();
    let name = |folder: &Path| Some(folder.file_name()?.to_string_lossy().into_owned());
    let is_in_cache = name(environment.parent().unwrap_or(environment))
        .is_some_and(|own| own.starts_with("archive-v") || own.starts_with("environments-v"));
    let python = match python.to_string_lossy() {
        path if path.contains(' ') => format!("\"{path}\""),
        path => path.into_owned(),
    };
    let command = if environment.join("pipx_metadata.json").is_file() {
        format!("pipx inject {} {package}", name(environment)?)
    } else if !settings.lines().any(|line| line.starts_with("uv =")) {
        format!("{python} -m pip install {package}")
    } else if is_in_cache {
        return Some(format!("start the command with: uvx --with {package}"));
    } else {
        format!("uv pip install --python {python} {package}")
    };
    Some(format!("install it with: {command}"))
}
