//! The host that a URL or a connection names.

/// The host of a URL. A backslash ends it, as it does for the client that will fetch it.
pub fn of_url(url: &str) -> Option<String> {
    let (scheme, rest) = url.trim().split_once("://")?;
    let is_web = ["http", "https", "ws", "wss"].iter().any(|known| scheme.eq_ignore_ascii_case(known));
    let authority = rest.split(['/', '\\', '?', '#']).next().filter(|_| is_web)?;
    of_address(authority.rsplit('@').next()?)
}

/// The host of `host` or `host:port`, in lower case. Escapes and non-ASCII names, which can spell another host, fail.
pub fn of_address(address: &str) -> Option<String> {
    if let Ok(ip) = address.parse::<std::net::Ipv6Addr>() {
        return Some(format!("[{ip}]"));
    }
    let host = match address.rsplit_once(':') {
        Some((host, port)) if port.bytes().all(|byte| byte.is_ascii_digit()) => host,
        _ => address,
    };
    if let Some(ip) = host.strip_prefix('[').and_then(|host| host.strip_suffix(']')) {
        return ip.parse::<std::net::Ipv6Addr>().ok().map(|ip| format!("[{ip}]"));
    }
    let host = host.trim_end_matches('.');
    let is_name = !host.is_empty() && host.bytes().all(|byte| byte.is_ascii_alphanumeric() || b".-_".contains(&byte));
    is_name.then(|| host.to_ascii_lowercase())
}
