//! Which addresses the server may call on a user's word.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use ipnet::{IpNet, Ipv4Net, Ipv6Net};
use url::{Host, Url};

use super::Error;

const fn v4(a: u8, b: u8, c: u8, d: u8, prefix: u8) -> Ipv4Net {
    Ipv4Net::new_assert(Ipv4Addr::new(a, b, c, d), prefix)
}

const fn v6(a: u16, b: u16, prefix: u8) -> Ipv6Net {
    Ipv6Net::new_assert(Ipv6Addr::new(a, b, 0, 0, 0, 0, 0, 0), prefix)
}

const NOT_PUBLIC_V4: [Ipv4Net; 15] = [
    v4(0, 0, 0, 0, 8),        // this host
    v4(10, 0, 0, 0, 8),       // private
    v4(100, 64, 0, 0, 10),    // behind a carrier's NAT
    v4(127, 0, 0, 0, 8),      // loopback
    v4(168, 63, 129, 16, 32), // Azure's host agent
    v4(169, 254, 0, 0, 16),   // link-local, with the clouds' metadata services
    v4(172, 16, 0, 0, 12),    // private
    v4(192, 0, 0, 0, 24),     // protocol assignments
    v4(192, 0, 2, 0, 24),     // documentation
    v4(192, 88, 99, 0, 24),   // 6to4 relays
    v4(192, 168, 0, 0, 16),   // private
    v4(198, 18, 0, 0, 15),    // benchmarks
    v4(198, 51, 100, 0, 24),  // documentation
    v4(203, 0, 113, 0, 24),   // documentation
    v4(224, 0, 0, 0, 3),      // multicast, reserved and broadcast
];

/// Loopback, link-local, unique-local and IPv4-mapped addresses all lie outside it.
const GLOBAL_V6: Ipv6Net = v6(0x2000, 0, 3);
const NOT_PUBLIC_V6: [Ipv6Net; 4] = [
    v6(0x2001, 0, 23),     // protocol assignments, with Teredo
    v6(0x2001, 0xdb8, 32), // documentation
    v6(0x2002, 0, 16),     // 6to4
    v6(0x3fff, 0, 20),     // documentation
];
/// How a network without IPv4 reaches the IPv4 address in the last 32 bits.
const NAT64: Ipv6Net = Ipv6Net::new_assert(Ipv6Addr::new(0x64, 0xff9b, 0, 0, 0, 0, 0, 0), 96);

fn is_public(address: IpAddr) -> bool {
    match address {
        IpAddr::V4(address) => !NOT_PUBLIC_V4.iter().any(|net| net.contains(&address)),
        IpAddr::V6(address) if NAT64.contains(&address) => {
            let [.., a, b, c, d] = address.octets();
            is_public([a, b, c, d].into())
        }
        IpAddr::V6(address) => {
            GLOBAL_V6.contains(&address) && !NOT_PUBLIC_V6.iter().any(|net| net.contains(&address))
        }
    }
}

#[derive(Debug, thiserror::Error)]
#[error(
    "The host is at a private address. Whoever runs Countersign can allow its subnet \
     with --webhook-allow-subnets."
)]
pub struct PrivateAddress;

/// Public addresses, and the subnets that the operator allows.
#[derive(Debug, Clone, Default)]
pub struct AddressRule {
    allowed: Vec<IpNet>,
}

impl AddressRule {
    /// Each is a subnet such as `10.20.0.0/16`, or one address.
    pub fn allowing(subnets: &[impl AsRef<str>]) -> Result<Self, Error> {
        let parse = |text: &str| {
            let single = || text.parse::<IpAddr>().map(IpNet::from);
            let subnet = text
                .parse::<IpNet>()
                .or_else(|cause| single().map_err(|_| cause));
            subnet.map_err(|source| Error::Subnet {
                given: text.to_owned(),
                source,
            })
        };
        let texts = subnets.iter().map(|text| text.as_ref().trim());
        let allowed = texts.filter(|text| !text.is_empty()).map(parse);
        Ok(Self {
            allowed: allowed.collect::<Result<_, _>>()?,
        })
    }

    pub fn permits(&self, address: IpAddr) -> bool {
        let canonical = address.to_canonical();
        is_public(address) || self.allowed.iter().any(|net| net.contains(&canonical))
    }

    /// A host that is written as an address is never looked up, so no resolver can refuse it.
    pub fn check_literal(&self, url: &Url) -> Result<(), PrivateAddress> {
        let is_permitted = match url.host() {
            Some(Host::Ipv4(address)) => self.permits(address.into()),
            Some(Host::Ipv6(address)) => self.permits(address.into()),
            Some(Host::Domain(_)) | None => true,
        };
        is_permitted.then_some(()).ok_or(PrivateAddress)
    }
}
