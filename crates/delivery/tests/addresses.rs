//! The address rule by itself. Nothing here opens a connection.

use delivery::AddressRule;

#[track_caller]
fn assert_permits(rule: &AddressRule, expected: bool, addresses: &str) {
    for address in addresses.split_whitespace() {
        assert_eq!(
            rule.permits(address.parse().unwrap()),
            expected,
            "{address}"
        );
    }
}

#[test]
fn addresses_that_are_not_public_are_refused() {
    let addresses = "
        0.0.0.0 0.1.2.3 10.0.0.0 10.255.255.255 100.64.0.1 100.127.255.255 127.0.0.1 127.9.9.9
        168.63.129.16 169.254.0.1 169.254.169.254 172.16.0.0 172.31.255.255 192.0.0.192
        192.168.1.1 198.18.0.1 198.19.255.255 224.0.0.1 240.0.0.1 255.255.255.255
        :: ::1 fe80::1 fc00::1 fd00:ec2::254 fec0::1 ff02::1 2001:db8::1
        ::ffff:127.0.0.1 ::ffff:10.0.0.1 ::ffff:8.8.8.8 ::10.0.0.1
        64:ff9b::10.0.0.1 64:ff9b:1::1 2002:a00:1::1 2001::1";
    assert_permits(&AddressRule::default(), false, addresses);
}

#[test]
fn their_public_neighbours_are_permitted() {
    let addresses = "
        1.0.0.1 9.255.255.255 11.0.0.0 100.63.255.255 100.128.0.0 126.255.255.255 128.0.0.0
        169.253.255.255 169.255.0.0 172.15.255.255 172.32.0.0 192.167.255.255 192.169.0.0
        198.20.0.0 223.255.255.255 2001:4860::1 2606:4700::1 64:ff9b::8.8.8.8";
    assert_permits(&AddressRule::default(), true, addresses);
}

#[test]
fn the_operator_opens_only_the_subnets_that_are_named() {
    let rule = AddressRule::allowing(&["10.20.0.0/16", " 192.168.1.7", "fd12::/32", ""]).unwrap();
    let inside = "10.20.0.0 10.20.255.255 ::ffff:10.20.0.1 192.168.1.7 fd12::9 1.0.0.1";
    assert_permits(&rule, true, inside);
    assert_permits(
        &rule,
        false,
        "10.21.0.0 192.168.1.8 fd13::9 127.0.0.1 169.254.0.1",
    );
}

#[test]
fn a_malformed_subnet_is_named() {
    for subnet in ["10.0.0.0/33", "10.0.0", "intranet"] {
        let error = AddressRule::allowing(&[subnet]).unwrap_err().to_string();
        assert!(
            error.starts_with(&format!("`{subnet}` is not a subnet")),
            "{error}"
        );
    }
}
