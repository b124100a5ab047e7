//! The clients of S3, Google Cloud Storage and Azure, set up by their usual variables.

use std::error::Error;
use std::io;
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use object_store::aws::AmazonS3Builder;
use object_store::azure::MicrosoftAzureBuilder;
use object_store::gcp::GoogleCloudStorageBuilder;
use object_store::{ObjectStore, RetryConfig};
use regex::Regex;
use url::Url;

/// The URL of a location's bucket, and the path in it.
pub fn split(location: &str) -> Result<(Url, &str), crate::Error> {
    let (scheme, rest) = location.split_once("://").unwrap_or_default();
    let (name, path) = rest.split_once('/').unwrap_or((rest, ""));
    let (scheme, form, hint) = match scheme {
        "s3" | "s3a" | "s3n" => (
            "s3",
            "an S3 location looks like s3://bucket/path",
            "the keys go in AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY",
        ),
        "gs" | "gcs" => (
            "gs",
            "a location in Google Cloud Storage looks like gs://bucket/path",
            "the key's file goes in GOOGLE_APPLICATION_CREDENTIALS",
        ),
        own => (
            if own == "az" { "az" } else { "abfss" },
            "an Azure location looks like abfss://container@account.dfs.core.windows.net/path or az://container/path",
            "the key goes in AZURE_STORAGE_ACCOUNT_KEY, or a signature in AZURE_STORAGE_SAS_TOKEN",
        ),
    };
    let has_secret = name.contains([':', '?'])
        || (name.contains('@') && scheme != "abfss")
        || path.contains("sig=");
    let bucket = Url::parse(&format!("{scheme}://{name}")).ok();
    let bucket = bucket.filter(|_| !name.is_empty() && !has_secret);
    Ok((bucket.ok_or(crate::Error::unclear(form, hint))?, path))
}

pub fn client(bucket: &Url, settings: &[(String, String)]) -> io::Result<Arc<dyn ObjectStore>> {
    #[allow(deprecated, reason = "ring is the provider of the whole workspace")]
    rustls::crypto::ring::default_provider()
        .install_default()
        .ok();
    let retry = RetryConfig {
        max_retries: 3,
        retry_timeout: Duration::from_secs(60),
        ..RetryConfig::default()
    };
    macro_rules! build {
        ($builder:expr, $prefix:literal) => {{
            let mut builder = $builder.with_retry(retry);
            for (key, value) in settings
                .iter()
                .filter(|(key, value)| key.starts_with($prefix) && !value.is_empty())
            {
                let is_endpoint = key.contains("ENDPOINT") || key.ends_with("BASE_URL");
                let plain = (is_endpoint && value.starts_with("http://"))
                    .then_some(("allow_http".to_owned(), "true"));
                for (key, value) in plain.into_iter().chain([(key.to_lowercase(), &**value)]) {
                    if let Ok(key) = key.parse() {
                        builder = builder.with_config(key, value);
                    }
                }
            }
            let client = builder.with_url(bucket.as_str()).build();
            Arc::new(client.map_err(why)?)
        }};
    }
    Ok(match bucket.scheme() {
        "s3" => build!(AmazonS3Builder::new(), "AWS_"),
        "gs" => build!(GoogleCloudStorageBuilder::new(), "GOOGLE_"),
        _ => build!(MicrosoftAzureBuilder::new(), "AZURE_"),
    })
}

pub fn why(error: object_store::Error) -> io::Error {
    io::Error::other(root_cause(&error))
}

/// A store's refusal is XML that may quote the access key, and a URL may end in a signature.
pub fn root_cause(error: &(dyn Error + 'static)) -> String {
    static QUERY: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(://[^\s?]+)\?\S+").expect("the pattern is fixed"));
    let root = std::iter::successors(Some(error), |error| (*error).source()).last();
    let text = root.unwrap_or(error).to_string();
    let text = QUERY.replace_all(&text, "$1");
    let markup = ["<?xml", "<Error", "<!", "<html"].map(|start| text.find(start));
    let status = &text[..markup.into_iter().flatten().min().unwrap_or(text.len())];
    let message = text.split_once("<Message>");
    let message = message.and_then(|(_, rest)| rest.split('<').next());
    let whole = format!("{status}{}", message.unwrap_or(""));
    crate::cause(&whole.trim_end_matches([':', ' ']).replace('\u{feff}', ""))
}
