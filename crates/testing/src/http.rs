//! An HTTP client for servers that a test has started.

/// Uses no proxy and follows no redirect.
pub fn http_client() -> reqwest::Client {
    #[expect(deprecated, reason = "ring lacks only post-quantum key exchange")]
    rustls::crypto::ring::default_provider()
        .install_default()
        .ok();
    let client = reqwest::Client::builder()
        .no_proxy()
        .redirect(reqwest::redirect::Policy::none());
    client.build().expect("an HTTP client")
}
