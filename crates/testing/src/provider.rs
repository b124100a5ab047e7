//! The npm package `oidc-provider`, on a free port of the loopback address.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};

/// Stops when dropped.
pub struct IdentityProvider {
    child: Child,
    pub issuer: String,
}

impl IdentityProvider {
    pub const CLIENT_SECRET: &str = "the secret/of the tests";

    /// `None`, after saying that the test is skipped, where the package is not installed.
    pub fn start() -> Option<Self> {
        let Some(folder) = std::env::var_os("COUNTERSIGN_TEST_OIDC_PROVIDER") else {
            crate::skip("COUNTERSIGN_TEST_OIDC_PROVIDER is not set; scripts/test sets it");
            return None;
        };
        // A script that is given as text finds its imports in the current folder.
        let child = Command::new("node")
            .args([
                "--input-type=module",
                "--eval",
                include_str!("provider.mjs"),
            ])
            .current_dir(folder)
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn();
        let mut provider = Self {
            child: child.expect("node starts"),
            issuer: String::new(),
        };
        let output = provider.child.stdout.take().expect("its output is piped");
        let mut lines = BufReader::new(output).lines().map_while(Result::ok);
        let issuer = lines.find(|line| line.starts_with("http://"));
        provider.issuer = issuer.expect("the provider gets ready");
        // It goes on writing notices, and would die of a closed pipe.
        std::thread::spawn(move || lines.for_each(drop));
        Some(provider)
    }

    /// What a server needs to use it.
    pub fn flags(&self) -> [&str; 6] {
        [
            "--oidc-issuer",
            &self.issuer,
            "--sign-on-client-id",
            "countersign",
            "--sign-on-client-secret",
            Self::CLIENT_SECRET,
        ]
    }

    /// From now on its ID tokens hold every claim, as those of Entra ID do.
    pub async fn fill_id_tokens(&self) {
        let call = crate::http_client().post(format!("{}/full-id-tokens", self.issuer));
        call.send().await.expect("the provider answers");
    }

    /// From now on it signs with a new key, which it publishes or not.
    pub async fn change_key(&self, is_published: bool) {
        let path = if is_published {
            "new-key"
        } else {
            "new-unpublished-key"
        };
        let call = crate::http_client().post(format!("{}/{path}", self.issuer));
        call.send().await.expect("the provider answers");
    }
}

impl Drop for IdentityProvider {
    fn drop(&mut self) {
        self.child.kill().ok();
        self.child.wait().ok();
    }
}
