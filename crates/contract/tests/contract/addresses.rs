//! Which contract, object and server an address means.

use contract::Contract;
use contract::address::{Address, Directory, Miss, Place, Question, Whereabouts, says_production};

fn contract(id: &str, objects: &str, servers: &str) -> Contract {
    let text = format!(
        "apiVersion: v3.1.0\nkind: DataContract\nid: {id}\nschema: [{objects}]\nservers: [{servers}]\n"
    );
    contract::read(text.as_bytes()).unwrap().contract
}

/// Such as `orders/orders on eu`, for a name in an OpenLineage namespace.
fn find(contracts: &[Contract], namespace: &str, name: &str, target: Option<&str>) -> String {
    let question = Question {
        addresses: &[Address::parse(Place::from_url(namespace), name)],
        server: None,
        target,
    };
    let found = match Directory::new(contracts).find(&question, |_| false, |_| false) {
        Ok(found) => found,
        Err(Miss::Unknown) => return "unknown".into(),
        Err(Miss::NotItsTable(_) | Miss::Anothers(_)) => return "not its table".into(),
        Err(Miss::Elsewhere(_, part)) => return format!("another {}", part.as_str()),
        Err(Miss::Several(all)) => return format!("one of {}", all.len()),
    };
    let place = match found.whereabouts {
        Whereabouts::Server(server) => format!("on {}", server.name),
        Whereabouts::Named(name) | Whereabouts::Alias(name) => format!("as {name}"),
        Whereabouts::Unstated => "anywhere".into(),
        Whereabouts::Elsewhere(part) => return format!("another {}", part.as_str()),
        Whereabouts::Several(names) => format!("on {}", names.join(" or ")),
    };
    let object = found.object.map_or("?", |object| &object.name);
    format!("{}/{object} {place}", contracts[found.contract].id)
}

#[test]
fn a_word_counts_against_production_only_where_it_says_so() {
    for label in [
        "",
        "prod",
        "prod-non-pci",
        "non-pci",
        "eu_latest",
        "pre-aggregated",
        "devices",
    ] {
        assert!(says_production(label), "{label}");
    }
    for label in [
        "staging",
        "Dev2",
        "non-prod",
        "NonProd",
        "not_production",
        "pre-prod",
        "PRE",
        "euStaging",
        "prod-test",
    ] {
        assert!(!says_production(label), "{label}");
    }
}

#[test]
fn the_parts_that_both_sides_state_must_agree_by_the_rules_of_the_platform() {
    let here = "c/orders on s";
    let postgres =
        "type: postgresql, host: DB.example.com, port: 5432, database: shop, schema: public";
    let snowflake = "type: snowflake, account: ACME_EU.eu-west-1, database: SHOP, schema: PUBLIC";
    let bigquery = "type: bigquery, project: acme, dataset: shop";
    let mysql = "type: mysql, host: localhost, database: shop";
    let redshift =
        "type: redshift, host: dwh.abc123.eu-west-1.redshift.amazonaws.com, database: shop";
    let s3 = "type: s3, location: 's3://lake/prod/{object}/*.parquet'";
    let kafka = "type: kafka, host: 'one:9092,two:9092'";
    for (server, namespace, name, expected) in [
        (
            postgres,
            "postgres://u:p@db.example.com:5432",
            "shop.public.orders",
            here,
        ),
        (postgres, "", "ORDERS", here),
        (
            postgres,
            "postgres://db.example.com",
            "shop.public.\"Orders\"",
            "unknown",
        ),
        (
            postgres,
            "postgres://db.example.com:5433",
            "shop.public.orders",
            "another host",
        ),
        (postgres, "postgres://laptop", "orders", "another host"),
        (postgres, "", "dev.public.orders", "another database"),
        (postgres, "", "shop.scratch.orders", "another schema"),
        (postgres, "duckdb", "shop.public.orders", "another platform"),
        (
            "type: postgres, host: '${HOST}', schema: '{{ env }}'",
            "postgres://any",
            "a.b.orders",
            here,
        ),
        (snowflake, "snowflake://acme-eu", "shop.public.orders", here),
        (
            snowflake,
            "snowflake://acme-dev",
            "shop.public.orders",
            "another host",
        ),
        (bigquery, "bigquery", "`acme.shop.orders`", here),
        (bigquery, "bigquery", "acme.shop.Orders", "unknown"),
        (
            bigquery,
            "bigquery",
            "acme-dev.shop.orders",
            "another database",
        ),
        (mysql, "mysql://127.0.0.1:3306", "shop.orders", here),
        (
            mysql,
            "mysql://127.0.0.1:3306",
            "shop_dev.orders",
            "another schema",
        ),
        (
            redshift,
            "redshift://dwh.eu-west-1:5439",
            "shop.public.orders",
            here,
        ),
        (
            "type: duckdb, database: data/prod.duckdb",
            "duckdb",
            "prod.main.orders",
            here,
        ),
        (
            "type: glue, database: shop",
            "awsathena://athena.eu-west-1.amazonaws.com",
            "awsdatacatalog.shop.orders",
            here,
        ),
        (
            "type: glue, database: shop",
            "arn:aws:glue:eu-west-1:1",
            "table/shop/orders",
            here,
        ),
        (s3, "s3a://lake", "prod/orders/day=2027-03-01", here),
        (s3, "s3://lake", "dev/orders", "another folder"),
        (s3, "s3://scratch", "prod/orders", "another host"),
        (kafka, "kafka://two:9092", "orders", here),
        (kafka, "kafka://three:9092", "orders", "another host"),
        (kafka, "kafka://two:9092", "dev.orders", "unknown"),
    ] {
        let contracts = [contract(
            "c",
            "{name: orders}",
            &format!("{{server: s, {server}}}"),
        )];
        assert_eq!(
            find(&contracts, namespace, name, None),
            expected,
            "{namespace} {name} on {server}"
        );
    }
}

#[test]
fn two_candidates_match_nothing_unless_the_target_tells() {
    let server = |name| format!("{{server: {name}, type: postgres, host: {name}, database: shop}}");
    let contracts = [contract(
        "c",
        "{name: orders}",
        &[server("live"), server("staging")].join(", "),
    )];
    for (name, target, expected) in [
        ("shop.public.orders", None, "c/orders on live or staging"),
        ("shop.public.orders", Some("live"), "c/orders on live"),
        ("shop.public.orders", Some("prod"), "c/orders on live"),
        ("shop.public.orders", Some("staging"), "c/orders on staging"),
        ("shop.public.orders", Some("dev"), "c/orders as dev"),
        ("orders", None, "c/orders on live"),
    ] {
        assert_eq!(
            find(&contracts, "", name, target),
            expected,
            "{name} {target:?}"
        );
    }
    let pinned = [contract("c", "{name: orders}", &server("live"))];
    assert_eq!(
        find(&pinned, "", "shop.public.orders", Some("dev")),
        "c/orders on live"
    );
    let twins = ["a", "b"].map(|id| contract(id, "{name: orders}", ""));
    assert_eq!(find(&twins, "", "public.orders", None), "one of 2");
}

#[test]
fn a_table_goes_by_its_stored_name_and_a_suite_by_any() {
    let objects = "{name: orders, physicalName: sales.orders_v2}, {name: old, physicalName: archive.orders_v2}, \
        {name: Account}, {name: account}";
    let contracts = [contract("shop", objects, "")];
    for (name, expected) in [
        ("db.sales.orders_v2", "shop/orders anywhere"),
        ("archive.orders_v2", "shop/old anywhere"),
        ("orders_v2", "shop/? anywhere"),
        ("orders", "shop/orders anywhere"),
        ("db.sales.orders", "not its table"),
        ("shop", "shop/? anywhere"),
        ("public.Account", "shop/Account anywhere"),
        ("public.account", "shop/account anywhere"),
    ] {
        assert_eq!(find(&contracts, "", name, None), expected, "{name}");
    }
}

#[test]
fn a_password_in_a_url_is_no_part_of_its_place() {
    for url in [
        "postgres://u:hunter2@db/shop?password=hunter2",
        "postgres://u:hunter2/x@db/shop",
        "postgres://u:12/hunter2@db",
        "jdbc:sqlserver://db;password=hunter2",
    ] {
        let place = Place::from_url(url).to_string();
        assert!(
            !place.contains("hunter2") && !place.contains("u:"),
            "{place}"
        );
    }
}

#[test]
fn a_promise_covers_the_objects_that_it_names() {
    let text = "apiVersion: v3.1.0\nkind: DataContract\nid: c
schema:
  - {name: a, physicalName: tbl_a, properties: [{name: at}]}
  - {name: shop.b, id: second, properties: [{name: at}, {name: own}]}
  - {name: c}
slaProperties:
  - {property: latency, value: 1h}
  - {property: latency, value: 1h, element: tbl_a.at}
  - {property: latency, value: 1h, element: 'shop.b.at, c'}
  - {property: latency, value: 1h, element: at}
  - {property: latency, value: 1h, element: schema/second/properties/own}
  - {property: latency, value: 1h, element: nothing}\n";
    let coverage = contract::read(text.as_bytes()).unwrap().contract.coverage();
    assert_eq!(
        coverage,
        [&[0, 1, 2][..], &[0], &[1, 2], &[0, 1], &[1], &[0, 1, 2]]
    );
}

#[test]
fn a_local_file_is_no_custom_server_unless_something_says_so() {
    let server = "{server: s, type: custom, host: mainframe, path: /data/orders}";
    let contracts = [contract("c", "{name: orders}", server)];
    for namespace in ["file", "duckdb:///dev.duckdb", "sqlite:///dev.db"] {
        let found = |target| find(&contracts, namespace, "orders", target);
        assert_eq!(found(None), "another platform", "{namespace}");
        assert_eq!(found(Some("prod")), "c/orders on s", "{namespace}");
    }
    let found = find(&contracts, "db2://mainframe", "orders", None);
    assert_eq!(found, "c/orders on s");
    let is_at = |path| contract::address::server_at_path(&contracts[0], path).is_some();
    assert!(is_at("/data/orders/1.csv") && !is_at("/tmp/orders.csv"));
}
