//! A real mail server, aiosmtpd, whose mail is read by Python's own parser.

use std::io::{BufRead, BufReader};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};

use serde::Deserialize;
use tempfile::TempDir;

pub const FROM: &str = "Countersign <contracts@example.com>";

#[derive(Debug, Clone, Deserialize)]
pub struct Mail {
    /// From the envelope.
    pub to: Vec<String>,
    pub headers: Vec<(String, String)>,
    pub text: String,
    pub signed_in: bool,
}

impl Mail {
    pub fn header(&self, name: &str) -> &str {
        let found = self.headers.iter().find(|(own, _)| own == name);
        &found.unwrap_or_else(|| panic!("no {name} in {self:?}")).1
    }
}

pub struct Sink {
    pub port: u16,
    child: Child,
    folder: TempDir,
}

impl Sink {
    /// Without TLS. `None` if aiosmtpd is not installed.
    pub fn start() -> Option<Self> {
        Self::start_with("plain")
    }

    /// `starttls` and `tls` want the user `robot@example.com` with the password `p@ss/word`.
    pub fn start_with(mode: &str) -> Option<Self> {
        let Some(python) = std::env::var_os("COUNTERSIGN_TEST_SMTP_PYTHON") else {
            testing::skip("COUNTERSIGN_TEST_SMTP_PYTHON is not set; scripts/test sets it");
            return None;
        };
        let folder = tempfile::tempdir().unwrap();
        if mode != "plain" {
            make_certificate(&folder);
        }
        let mut child = Command::new(python)
            .args(["-c", include_str!("sink.py")])
            .arg(folder.path())
            .arg(mode)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let mut port = String::new();
        let mut output = BufReader::new(child.stdout.take().unwrap());
        output.read_line(&mut port).unwrap();
        Some(Self {
            port: port.trim().parse().expect("the sink prints its port"),
            child,
            folder,
        })
    }

    pub fn plain_url(&self) -> String {
        format!("smtp://127.0.0.1:{}?tls=off", self.port)
    }

    pub fn certificate(&self) -> PathBuf {
        self.folder.path().join("cert.pem")
    }

    pub fn mail(&self) -> Vec<Mail> {
        let text = std::fs::read_to_string(self.folder.path().join("mail.jsonl"));
        let text = text.unwrap_or_default();
        let whole_lines = text
            .split_inclusive('\n')
            .filter(|line| line.ends_with('\n'));
        whole_lines
            .map(|line| serde_json::from_str(line).unwrap())
            .collect()
    }

    /// Of each mail to the address, oldest first.
    pub fn subjects(&self, address: &str) -> Vec<String> {
        let own = self.mail().into_iter().filter(|mail| mail.to == [address]);
        own.map(|mail| mail.header("Subject").to_owned()).collect()
    }
}

fn make_certificate(folder: &TempDir) {
    const CONFIG: &str = "[req]\nprompt = no\ndistinguished_name = name\nx509_extensions = server\n\
        [name]\nCN = sink\n\
        [server]\nsubjectAltName = IP:127.0.0.1\nbasicConstraints = critical, CA:FALSE\n";
    std::fs::write(folder.path().join("config"), CONFIG).unwrap();
    let arguments =
        "req -x509 -config config -newkey rsa:2048 -nodes -keyout key.pem -out cert.pem";
    let made = Command::new("openssl")
        .args(arguments.split(' '))
        .current_dir(folder)
        .output()
        .expect("openssl is installed");
    assert!(made.status.success(), "{made:?}");
}

impl Drop for Sink {
    fn drop(&mut self) {
        self.child.kill().ok();
        self.child.wait().ok();
    }
}
