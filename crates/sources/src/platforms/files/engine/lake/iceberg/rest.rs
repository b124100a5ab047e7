//! Iceberg's REST catalog, which says where each table's metadata stands.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use contract::address::Place;
use contract::{Contract, Server, Value};
use reqwest::{Method, StatusCode};
use serde_json::Value as Json;

use super::super::super::FileConnection;
use super::super::super::location::Assigned;
use super::super::super::store::Store;
use super::super::{LakeTable, detection};
use super::storage::{AZURE_ACCOUNT, Stores};
use crate::origin::{setting, shared_setting};
use crate::platforms::files::CATALOG;
use crate::warehouse::http::{Http, Reply, items, text};
use crate::warehouse::oauth::{Bearer, grant};
use crate::warehouse::{Address, Fault, given};
use crate::{Data, Database, Error, Options, Origin, Request, Source, stored_path};

const SETTINGS: &str = "path warehouse token client_id client_secret scope oauth_url tls ca";
/// Iceberg's names of a store's credentials, and ours.
const VENDED: [(&str, &str); 8] = [
    ("s3.access-key-id", "AWS_ACCESS_KEY_ID"),
    ("s3.secret-access-key", "AWS_SECRET_ACCESS_KEY"),
    ("s3.session-token", "AWS_SESSION_TOKEN"),
    ("s3.endpoint", "AWS_ENDPOINT_URL"),
    ("s3.region", "AWS_REGION"),
    ("client.region", "AWS_REGION"),
    ("gcs.oauth2.token", "GOOGLE_BEARER_TOKEN"),
    ("adls.sas-token", "AZURE_STORAGE_SAS_TOKEN"),
];

/// `iceberg://HOST:PORT/NAMESPACE/TABLE`. The last two may be left out.
#[derive(Clone)]
pub struct RestCatalog {
    address: Address,
    namespace: Option<String>,
    table: Option<String>,
}

impl RestCatalog {
    pub fn parse(location: &str) -> Result<Option<Self>, Error> {
        let address = Address::parse(Path::new(location), CATALOG, SETTINGS)?;
        Ok(address.map(|address| Self {
            namespace: address.scope.database.clone(),
            table: address.scope.schema.clone(),
            address,
        }))
    }

    pub fn shown(&self) -> &str {
        &self.address.shown
    }

    pub fn names_a_table(&self) -> bool {
        self.table.is_some()
    }

    pub fn name(&self) -> String {
        let name = self.table.clone().or(self.namespace.clone());
        name.unwrap_or_else(|| CATALOG.into())
    }

    fn url(&self) -> Result<String, Fault> {
        let Address { host, port, .. } = &self.address;
        let has_tls = self.address.switch("tls")?.unwrap_or(true);
        let scheme = if has_tls { "https" } else { "http" };
        let port = port.map_or(String::new(), |port| format!(":{port}"));
        let path = self.address.setting("path").unwrap_or_default();
        let url = format!("{scheme}://{host}{port}/{}", path.trim_matches('/'));
        Ok(url.trim_end_matches('/').to_owned())
    }

    pub fn server(&self) -> Server {
        let warehouse = self.address.setting("warehouse");
        let location = [
            ("catalog", warehouse.clone().or(Some("default".into()))),
            ("catalogUrl", self.url().ok()),
            ("namespace", self.namespace.clone()),
            ("warehouse", warehouse),
        ];
        let stated = |(key, value): (&str, Option<String>)| Some((key.into(), Value::Text(value?)));
        Server {
            name: "source".into(),
            kind: CATALOG.into(),
            location: location.into_iter().filter_map(stated).collect(),
            ..Server::default()
        }
    }

    fn error(&self, fault: Fault) -> Error {
        let why = match fault {
            Fault::Unclear(error) => return error,
            Fault::Query(why) | Fault::Stopped(why) | Fault::Unreachable(why) => why,
            Fault::Row { message, .. } => message,
            Fault::Timeout => "it did not answer in time".into(),
        };
        let why = self.address.without_secrets(&why);
        Error::Unreachable(format!("cannot read `{}`: {why}", self.shown()))
    }

    fn no_namespace(&self) -> Error {
        let shown = self.shown().trim_end_matches('/');
        Error::unclear(
            format!("`{shown}` names no namespace"),
            format!("write {shown}/NAMESPACE"),
        )
    }

    /// The one that the URL names, or all of its namespace.
    pub fn tables(&self, options: &Options) -> Result<Vec<LakeTable>, Error> {
        let namespace = self
            .namespace
            .as_deref()
            .ok_or_else(|| self.no_namespace())?;
        let read = || {
            let mut client = Client::connect(self)?;
            let names = match &self.table {
                Some(table) => vec![table.clone()],
                None => client.names(namespace)?,
            };
            let table = |name: &String| {
                let missing = || Fault::Unreachable(format!("it has no table {namespace}.{name}"));
                client.table(namespace, name, options)?.ok_or_else(missing)
            };
            names.iter().map(table).collect::<Result<_, Fault>>()
        };
        read().map_err(|fault| self.error(fault))
    }
}

impl Source for RestCatalog {
    /// It knows no readers. An import reads it as a [`Dataset`](crate::platforms::files::Dataset).
    fn into_database(self: Box<Self>) -> Option<Box<dyn Database>> {
        None
    }

    fn locate(
        &mut self,
        contract: &Contract,
        _: &[String],
        origin: &mut Origin,
    ) -> Result<(), Error> {
        // A catalog's name is each user's own, so its URL shows which server it is.
        let own = self.server();
        let is_it = |server: &Server| {
            let hosts =
                |server| setting(server, "catalogUrl").map(|url| Place::from_url(&url).hosts);
            let warehouses = setting(server, "warehouse").zip(setting(&own, "warehouse"));
            hosts(server) == hosts(&own) && warehouses.is_none_or(|(a, b)| a == b)
        };
        origin.place = Place::of_server(&own);
        origin.place.database = match contract.servers.iter().find(|server| is_it(server)) {
            Some(server) => Place::of_server(server).database,
            None => Some(self.shown().replace("iceberg://", "")),
        };
        origin.choose_server(contract, CATALOG, is_it);
        if self.namespace.is_none() {
            self.namespace = shared_setting(&origin.candidates(contract, CATALOG), "namespace")?;
        }
        Ok(())
    }

    fn has_other_tables(&self) -> bool {
        self.table.is_none()
    }

    fn open(&self, request: &Request) -> Result<Data, Error> {
        let mut client = Client::connect(self).map_err(|fault| self.error(fault))?;
        let mut assigned = HashMap::new();
        for (index, wanted) in request.tables.iter().enumerate() {
            let mut path = stored_path(wanted.object);
            let own = path.pop().unwrap_or_default();
            let name = match (&self.table, request.chosen) {
                (None, _) => own,
                (Some(table), [only]) if *only == index => table,
                (Some(table), [_, _, ..]) if table.eq_ignore_ascii_case(own) => table,
                (Some(_), _) => continue,
            };
            let namespace = self.namespace.clone().or(given(&path.join(".")));
            let namespace = namespace.ok_or_else(|| self.no_namespace())?;
            let found = match client.table(&namespace, name, request.options) {
                Ok(Some(table)) => Assigned::Table(table),
                Ok(None) => Assigned::Missing(format!("there is no table {namespace}.{name}")),
                Err(fault) => {
                    Assigned::Unreadable(crate::Unread::because(self.error(fault).to_string()))
                }
            };
            assigned.insert(wanted.object.name.clone(), found);
        }
        if assigned.is_empty() {
            let message = format!(
                "the contract has several objects, and `{}` is named after none",
                self.shown()
            );
            return Err(Error::which_object(
                message,
                request.tables.iter().map(|own| own.object),
            ));
        }
        Ok(Data::Tables(Box::new(FileConnection::of(
            Store::Disk,
            assigned,
            request,
        ))))
    }
}

struct Client {
    http: Http,
    bearer: Option<Bearer>,
    /// What the catalog says of itself, in rising order of weight.
    config: [Json; 2],
}

impl Client {
    fn connect(catalog: &RestCatalog) -> Result<Self, Fault> {
        let setting = |key| catalog.address.setting(key);
        let (url, ca) = (catalog.url()?, setting("ca"));
        let secret = setting("client_secret").or(setting("password"));
        let bearer = match (setting("token"), secret) {
            (Some(token), _) => Some(Bearer::fixed(token)?),
            (None, Some(secret)) => {
                let endpoint = setting("oauth_url").unwrap_or(format!("{url}/v1/oauth/tokens"));
                let http = Http::new(&endpoint, ca.clone())?;
                let id = setting("client_id").or(setting("user")).unwrap_or_default();
                let scope = setting("scope").unwrap_or("catalog".into());
                Some(Bearer::new(move || {
                    let form = [
                        ("grant_type", "client_credentials"),
                        ("client_id", &id),
                        ("client_secret", &secret),
                        ("scope", &scope),
                    ];
                    grant(&http, http.request(Method::POST, &[], &[]), &form, &secret)
                })?)
            }
            (None, None) => None,
        };
        let mut client = Self {
            http: Http::new(&url, ca)?,
            bearer,
            config: Default::default(),
        };
        let warehouse = setting("warehouse");
        let query = Vec::from_iter(warehouse.as_deref().map(|own| ("warehouse", own)));
        let config = client
            .send(client.http.request(Method::GET, &["v1", "config"], &query))?
            .json()?;
        client.config = [config["defaults"].clone(), config["overrides"].clone()];
        Ok(client)
    }

    fn send(&mut self, request: reqwest::RequestBuilder) -> Result<Reply, Fault> {
        let request = request.header("X-Iceberg-Access-Delegation", "vended-credentials");
        let Some(bearer) = &mut self.bearer else {
            return self.http.send(request);
        };
        let reply = self.http.send(bearer.sign(request)?)?;
        Ok(bearer.without_token(reply))
    }

    fn get(
        &mut self,
        namespace: &str,
        table: Option<&str>,
        query: &[(&str, &str)],
    ) -> Result<Reply, Fault> {
        let stated = |key| self.config.iter().rev().find_map(|own| own[key].as_str());
        let prefix = stated("prefix")
            .unwrap_or("")
            .split('/')
            .filter(|step| !step.is_empty());
        let prefix = Vec::from_iter(prefix.map(crate::driver::decoded));
        let separator = crate::driver::decoded(stated("namespace-separator").unwrap_or("%1F"));
        let namespace = namespace.replace('.', &separator);
        let mut steps = vec!["v1"];
        steps.extend(prefix.iter().map(String::as_str));
        steps.extend(["namespaces", &namespace, "tables"]);
        steps.extend(table);
        self.send(self.http.request(Method::GET, &steps, query))
    }

    fn names(&mut self, namespace: &str) -> Result<Vec<String>, Fault> {
        let (mut names, mut token) = (Vec::new(), String::new());
        loop {
            let page = self
                .get(namespace, None, &[("pageToken", &token)])?
                .json()?;
            let own = items(&page["identifiers"]).iter();
            names.extend(own.map(|own| text(&own["name"]).to_owned()));
            match given(text(&page["next-page-token"])).filter(|next| *next != token) {
                Some(next) => token = next,
                None => return Ok(names),
            }
        }
    }

    fn table(
        &mut self,
        namespace: &str,
        name: &str,
        options: &Options,
    ) -> Result<Option<LakeTable>, Fault> {
        let reply = self.get(namespace, Some(name), &[])?;
        if reply.status == StatusCode::NOT_FOUND {
            return Ok(None);
        }
        let mut answer = reply.json()?;
        let location = text(&answer["metadata"]["location"]);
        let lent = items(&answer["storage-credentials"]).iter();
        let lent =
            lent.filter(|own| location.starts_with(text(&own["prefix"]).trim_end_matches('/')));
        let lent = lent.max_by_key(|own| text(&own["prefix"]).len());
        let configs = self.config.iter().chain([&answer["config"]]);
        let configs = configs.chain(lent.map(|own| &own["config"]));
        let stores = Stores::new(store_settings(&options.store_settings, configs));
        let metadata = answer["metadata"].take();
        Ok(Some(LakeTable {
            shown: format!("{namespace}.{name}"),
            own_name: name.to_owned(),
            format: detection::ICEBERG,
            address: None,
            remarks: options.remarks.clone(),
            open: Arc::new(move || super::of_metadata(metadata.clone(), stores.clone(), None)),
        }))
    }
}

/// The catalog's credentials take the place of the user's. Only with those may it name an
/// endpoint, so that it cannot lead the user's own keys elsewhere.
fn store_settings<'a>(
    own: &[(String, String)],
    configs: impl Iterator<Item = &'a Json>,
) -> Vec<(String, String)> {
    let mut vended = HashMap::new();
    for (key, value) in configs.filter_map(Json::as_object).flatten() {
        // Azure's key ends in the account's host.
        let account = key
            .strip_prefix("adls.sas-token.")
            .and_then(|host| given(host.split('.').next()?));
        let key = if account.is_some() {
            "adls.sas-token"
        } else {
            key
        };
        vended.extend(account.map(|name| (AZURE_ACCOUNT, name)));
        let known = VENDED.iter().find(|(theirs, _)| key == *theirs);
        vended.extend(known.map(|(_, ours)| *ours).zip(given(text(value))));
    }
    if !vended.contains_key("AWS_SECRET_ACCESS_KEY") {
        vended.retain(|key, _| !key.starts_with("AWS_") || *key == "AWS_REGION");
    }
    let is_replaced = |key: &str| {
        let secrets = [
            "AWS_SECRET_ACCESS_KEY",
            "GOOGLE_BEARER_TOKEN",
            "AZURE_STORAGE_SAS_TOKEN",
        ];
        let is_of_its_cloud = |secret: &&str| secret.split('_').next() == key.split('_').next();
        let is_address = ["ENDPOINT", "REGION", "BASE_URL", AZURE_ACCOUNT]
            .iter()
            .any(|word| key.contains(word));
        !is_address
            && secrets
                .into_iter()
                .filter(is_of_its_cloud)
                .any(|own| vended.contains_key(own))
    };
    let mut settings = Vec::from_iter(own.iter().filter(|(key, _)| !is_replaced(key)).cloned());
    settings.extend(
        vended
            .into_iter()
            .map(|(key, value)| (key.to_owned(), value)),
    );
    settings
}
