//! The list of monitors, and what one covers.

use std::time::Duration;

use api::{Heartbeat, MonitorTask};
use testing::Orders;

use crate::audit::Auditor;
use crate::support::in_browser;

#[test]
fn a_team_is_led_from_its_inbox_to_the_monitor_that_has_stopped() {
    in_browser(async |site| {
        let Some(mut audit) = Auditor::new() else {
            return;
        };
        let company = &site.company;
        company.publish(Orders::new("1.0.0", &["id"])).await;
        let beat = Heartbeat {
            name: "etl-1.a-rather-long-name-of-a-host.internal.example.com".into(),
            lease_seconds: 60,
            covers: Some(vec![MonitorTask {
                contract: "orders".into(),
                server: String::new(),
            }]),
            without_connection: 2,
            ..Heartbeat::default()
        };
        let monitors = company.catalog.monitors();
        let sent = monitors.heartbeat(company.team("payments"), "one", &beat);
        sent.await.unwrap();

        let owner = site.member("payments").await;
        owner.go_to_section("Coverage").await;
        owner.click("Monitors").await;
        owner.sees("main", "Running").await;

        company.wait(Duration::from_secs(60)).await;
        owner.go_to_section("Inbox").await;
        owner.click("of payments has stopped").await;
        owner.sees("main", "Not responding").await;
        audit.audit(&owner).await;
        owner.click("etl-1").await;
        owner.sees("main", "no monitor covers it").await;
        audit.audit(&owner).await;
        audit.finish(2);
    });
}
