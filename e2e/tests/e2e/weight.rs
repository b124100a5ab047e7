//! What a first visit costs.

use crate::support::in_browser;

const MAX_BYTES: u64 = 300_000;

const MEASURE: &str = r#"new Promise(resolve => {
    const shifts = [];
    const observer = new PerformanceObserver(list => shifts.push(...list.getEntries()));
    observer.observe({ type: "layout-shift", buffered: true });
    const loads = () => [...performance.getEntriesByType("navigation"), ...performance.getEntriesByType("resource")];
    requestAnimationFrame(() => requestAnimationFrame(() => resolve({
        shift: [...shifts, ...observer.takeRecords()].reduce((sum, shift) => sum + shift.value, 0),
        shifted: shifts.flatMap(shift => shift.sources.map(source => source.node?.outerHTML?.slice(0, 80) ?? source.node?.data)),
        bytes: loads().reduce((sum, load) => sum + load.transferSize, 0),
        files: loads().map(load => new URL(load.name).pathname).join(" "),
    })));
})"#;

#[test]
fn a_first_visit_is_light_steady_and_loads_no_editor() {
    in_browser(async |site| {
        let demo = site.demo().await;
        for (address, width) in [
            ("/", 1280),
            ("/", 375),
            ("/contracts/orders", 1280),
            ("/contracts/orders", 375),
        ] {
            let visitor = site.visitor_of(&demo).await;
            visitor.resize(width).await;
            visitor.open(address).await;
            visitor.wait_for_islands().await;
            let found = visitor.read(MEASURE).await;
            println!("{address} at {width}px: {found}");
            let files = found["files"].as_str().unwrap();
            assert!(
                files.contains(".wasm") && !files.contains("editor"),
                "{files}"
            );
            let bytes = found["bytes"].as_u64().unwrap();
            assert!((10_000..MAX_BYTES).contains(&bytes), "{address}: {bytes}");
            assert_eq!(found["shift"], 0, "{address} at {width}px: {found}");

            let push_down = "document.querySelector('main').style.marginTop = '200px'";
            visitor.page.evaluate_expression(push_down).await.unwrap();
            assert_ne!(
                visitor.read(MEASURE).await["shift"],
                0,
                "a shift goes unnoticed"
            );
        }
    });
}
