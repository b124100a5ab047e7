//! Regular expressions for the formats of texts, which checks and exports share.

pub const CLOCK: &str = "([01][0-9]|2[0-3]):[0-5][0-9](:[0-5][0-9]([.][0-9]+)?)?";
pub const OFFSET: &str = "[+-](0[0-9]|1[0-4]):[0-5][0-9]";
/// Only days that exist, since PostgreSQL fails the whole query on the 30th of February.
pub const DATE: &str = "([1-9][0-9]{3}|0[0-9]{2}[1-9])-((0[1-9]|1[0-2])-(0[1-9]|1[0-9]|2[0-8])\
    |(0[13-9]|1[0-2])-(29|30)|(0[13578]|1[02])-31)\
    |([0-9]{2}(0[48]|[2468][048]|[13579][26])|(0[48]|[2468][048]|[13579][26])00)-02-29";

/// A pattern that every engine reads alike.
pub fn format_pattern(name: &str) -> Option<String> {
    const OCTET: &str = "(25[0-5]|2[0-4][0-9]|1[0-9][0-9]|[1-9]?[0-9])";
    const LABEL: &str = "[a-zA-Z0-9]([a-zA-Z0-9-]*[a-zA-Z0-9])?";
    const GROUP: &str = "[0-9a-fA-F]{1,4}";
    let ipv4 = format!("({OCTET}[.]){{3}}{OCTET}");
    let whole = match name {
        "email" => "[^@ ]+@[^@ .]+([.][^@ .]+)+".into(),
        "uuid" => "[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}".into(),
        "uri" => "[a-zA-Z][a-zA-Z0-9+.-]*:[^ ]+".into(),
        "url" => "[a-zA-Z][a-zA-Z0-9+.-]*://[^ ]+".into(),
        "hostname" => format!("{LABEL}([.]{LABEL})*"),
        "ipv4" => ipv4,
        // As in RFC 3986: `::` stands for one or more of the eight groups.
        "ipv6" => {
            let up_to = |most: usize| format!("(({GROUP}:){{0,{}}}{GROUP})?::", most - 1);
            let starts = (1..=4).map(|most| format!("{}({GROUP}:){{{}}}", up_to(most), 5 - most));
            let starts = Vec::from_iter(starts).join("|");
            let [five, six, seven] = [5, 6, 7].map(up_to);
            format!(
                "((({GROUP}:){{6}}|::({GROUP}:){{5}}|{starts}|{five})({GROUP}:{GROUP}|{ipv4})|{six}{GROUP}|{seven})"
            )
        }
        "byte" => "([A-Za-z0-9+/]{4})*([A-Za-z0-9+/]{2}==|[A-Za-z0-9+/]{3}=)?".into(),
        "date" => format!("({DATE})"),
        "time" => format!("{CLOCK}(Z|{OFFSET})?"),
        "date-time" => format!("({DATE})[T ]{CLOCK}(Z|{OFFSET})?"),
        _ => return None,
    };
    Some(format!("^{whole}$"))
}
