//! Signs in the daemon's iframe, which is given no token.
//!
//! A page that is not signed in is sent through the daemon's proxy, which stamps the app token on what it admits.
//! There it gets a one-time code, and trades that for a cookie on Belay's own port, where WebSockets work.

use std::collections::VecDeque;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use axum::http::{HeaderMap, HeaderValue, Uri, header};
use axum::response::{Html, IntoResponse, Redirect, Response};
use sha2::{Digest, Sha256};
use subtle::ConstantTimeEq;

use super::guard::{cookies, take_parameter, text};
use crate::space::Daemon;

const CODE: &str = "space_code";
const CODE_LIFE: Duration = Duration::from_secs(60);
const CODES_KEPT: usize = 64;

pub struct Frame {
    daemon: Daemon,
    origins: Vec<String>,
    port: u16,
    /// The cookie's value. Unlike Belay's own token, it is worthless once the daemon withdraws the app's.
    pass: Option<String>,
    codes: Mutex<VecDeque<(String, Instant)>>,
}

impl Frame {
    pub fn new(daemon: Daemon, port: u16, own_token: &str) -> Self {
        let pass = daemon.token.as_ref().map(|token| format!("{:x}", Sha256::digest(format!("{own_token} {token}"))));
        Self { origins: daemon.origins(), daemon, port, pass, codes: Mutex::default() }
    }

    pub fn is_host(&self, origin: &str) -> bool {
        self.origins.iter().any(|known| known == origin)
    }

    pub fn admits(&self, headers: &HeaderMap) -> bool {
        self.is_proxied(headers) || cookies(headers, &self.cookie()).any(|offered| same(offered, &self.pass))
    }

    /// The next step of the sign-in, if this request for a page has one to take.
    pub fn guide(&self, uri: &Uri, headers: &HeaderMap, is_signed_in: bool) -> Option<Response> {
        let pass = self.pass.as_ref()?;
        let (code, target) = take_parameter(uri, CODE);
        match code {
            _ if self.is_proxied(headers) => Some(self.hand_over()),
            None if is_signed_in => None,
            None => Some(
                Redirect::to(&format!("{}{}{target}", self.host_of(headers), self.daemon.proxy_path())).into_response(),
            ),
            Some(_) if is_signed_in => Some(Redirect::to(&target).into_response()),
            // The spent code stays in the address, so that a browser which drops the cookie does not go round again.
            Some(code) => self.redeem(code).then(|| {
                let cookie = format!("{}={pass}; Path=/; HttpOnly; SameSite=Lax", self.cookie());
                let again = format!("{target}{}{CODE}={code}", if target.contains('?') { '&' } else { '?' });
                ([(header::SET_COOKIE, cookie)], Redirect::to(&again)).into_response()
            }),
        }
    }

    /// Lets the daemon's pages, and no others, frame the response.
    pub fn allow_framing(&self, headers: &mut HeaderMap) {
        let policy = text(headers, header::CONTENT_SECURITY_POLICY).unwrap_or_default();
        let policy = policy.replace("frame-ancestors 'none'", &format!("frame-ancestors {}", self.origins.join(" ")));
        if let Ok(policy) = HeaderValue::try_from(policy) {
            headers.insert(header::CONTENT_SECURITY_POLICY, policy);
        }
    }

    fn is_proxied(&self, headers: &HeaderMap) -> bool {
        text(headers, Daemon::TOKEN_HEADER).is_some_and(|offered| same(offered, &self.daemon.token))
    }

    fn cookie(&self) -> String {
        format!("belay_space_{}", self.port)
    }

    /// The name by which the browser knows the daemon, which is where it has the daemon's own cookie.
    fn host_of(&self, headers: &HeaderMap) -> &str {
        let referrer = text(headers, header::REFERER).unwrap_or_default();
        self.origins.iter().find(|origin| referrer.starts_with(&format!("{origin}/"))).unwrap_or(&self.origins[0])
    }

    /// A page and not a redirect: the proxy may follow a redirect itself, and it hides the host's name.
    fn hand_over(&self) -> Response {
        let (code, nonce) = (uuid::Uuid::new_v4().simple().to_string(), uuid::Uuid::new_v4().simple().to_string());
        let mut codes = self.codes.lock().unwrap_or_else(PoisonError::into_inner);
        codes.push_front((code.clone(), Instant::now()));
        codes.truncate(CODES_KEPT);
        let page = include_str!("hand_over.html")
            .replace("{nonce}", &nonce)
            .replace("{port}", &self.port.to_string())
            .replace("{proxy}", &self.daemon.proxy_path())
            .replace("{code}", &format!("{CODE}={code}"));
        // `'self'` is the daemon here, under whatever name it was reached.
        let policy = format!("default-src 'none'; script-src 'nonce-{nonce}'; frame-ancestors 'none' 'self'");
        ([(header::CONTENT_SECURITY_POLICY, policy)], Html(page)).into_response()
    }

    fn redeem(&self, offered: &str) -> bool {
        let mut codes = self.codes.lock().unwrap_or_else(PoisonError::into_inner);
        let place = codes.iter().position(|(code, _)| code.as_bytes().ct_eq(offered.as_bytes()).into());
        place.and_then(|place| codes.remove(place)).is_some_and(|(_, issued)| issued.elapsed() < CODE_LIFE)
    }
}

fn same(offered: &str, secret: &Option<String>) -> bool {
    secret.as_ref().is_some_and(|secret| offered.as_bytes().ct_eq(secret.as_bytes()).into())
}
