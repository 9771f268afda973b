//! Who is let in. Every request passes here first: its host, its origin, then its token.

use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;

use axum::extract::{Request, State};
use axum::http::header::{self, HeaderName, HeaderValue};
use axum::http::uri::Authority;
use axum::http::{HeaderMap, Method, Uri};
use axum::middleware::Next;
use axum::response::{Html, IntoResponse, Redirect, Response};
use belay_engine::Engine;
use belay_model::{Code, Problem, Result, limits};
use subtle::ConstantTimeEq;

use super::error::ApiError;
use super::frame::Frame;
use super::{assets, token};
use crate::space::Daemon;

/// A page replaces the policy with one that admits its own scripts.
const HEADERS: [(HeaderName, &str); 4] = [
    (header::CONTENT_SECURITY_POLICY, "default-src 'none'; style-src 'self'; img-src 'self'; frame-ancestors 'none'"),
    (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
    (header::REFERRER_POLICY, "same-origin"),
    (header::CACHE_CONTROL, "no-store"),
];
const COOKIE_DAYS: u32 = 90;

pub struct Guard {
    token: String,
    /// Cookies ignore the port, so two servers on one machine need two names.
    cookie: String,
    names: Vec<String>,
    /// It listens beyond this machine.
    is_shared: bool,
    /// Present under the SenClaw daemon.
    frame: Option<Frame>,
}

/// On a request that carries the token or the cookie.
#[derive(Clone, Copy)]
pub struct SignedIn;

impl Guard {
    /// `names` are the host names by which the server may be reached, beside `localhost`.
    pub fn new(engine: &Engine, address: SocketAddr, names: Vec<String>, daemon: Option<Daemon>) -> Result<Self> {
        let token = token::load(&engine.host.data_dir)?;
        engine.keep_secret(&token);
        let (cookie, is_shared) = (format!("belay_{}", address.port()), !address.ip().is_loopback());
        let frame = daemon.map(|daemon| Frame::new(daemon, address.port(), &token));
        Ok(Self { token, cookie, names, is_shared, frame })
    }

    pub fn sign_in_path(&self) -> String {
        format!("/?token={}", self.token)
    }

    /// A name could be one that an attacker has pointed at this machine. An address cannot.
    fn check_host(&self, headers: &HeaderMap) -> Result<()> {
        let host = text(headers, header::HOST).unwrap_or_default();
        let known = host.parse::<Authority>().is_ok_and(|authority| {
            let name = authority.host();
            let address = name.trim_matches(['[', ']']).parse::<IpAddr>();
            let is_listed =
                self.names.iter().map(String::as_str).chain(["localhost"]).any(|it| it.eq_ignore_ascii_case(name));
            !host.contains('@') && (is_listed || address.is_ok_and(|address| address.is_loopback() || self.is_shared))
        });
        if !known {
            let hint = "add its name to `hosts` under [server] in config.toml";
            return Err(Problem::new(Code::Forbidden, format!("{host:?} is not a name of this server"), hint));
        }
        Ok(())
    }

    fn is_token(&self, offered: &str) -> bool {
        offered.as_bytes().ct_eq(self.token.as_bytes()).into()
    }

    fn is_signed_in(&self, headers: &HeaderMap) -> bool {
        let bearer = text(headers, header::AUTHORIZATION).and_then(|value| value.split_once(' '));
        let bearer = bearer.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer")).map(|(_, token)| token.trim());
        bearer.into_iter().chain(cookies(headers, &self.cookie)).any(|it| self.is_token(it))
            || self.frame.as_ref().is_some_and(|frame| frame.admits(headers))
    }

    /// Trades the token in a page's address for the cookie, and takes it out of the address bar.
    fn sign_in(&self, uri: &Uri) -> Option<Response> {
        let (token, target) = take_parameter(uri, "token");
        self.is_token(token?).then_some(())?;
        let cookie =
            format!("{}={}; Path=/; HttpOnly; SameSite=Lax; Max-Age={}", self.cookie, self.token, COOKIE_DAYS * 86_400);
        Some(([(header::SET_COOKIE, cookie)], Redirect::to(&target)).into_response())
    }

    async fn pass(&self, mut request: Request, next: Next) -> Result<Response, ApiError> {
        self.check_host(request.headers())?;
        let path = request.uri().path();
        let is_open = path == "/api/health" || path.starts_with("/assets/");
        let is_page = request.method() == Method::GET && !path.starts_with("/api/") && !path.starts_with("/ui/");
        check_origin(request.headers(), self.frame.as_ref(), is_page)?;
        if let Some(signed_in) = self.sign_in(request.uri()).filter(|_| is_page) {
            return Ok(signed_in);
        }
        let is_signed_in = self.is_signed_in(request.headers());
        let wants_page =
            is_page && text(request.headers(), header::ACCEPT).is_some_and(|accept| accept.contains("text/html"));
        let frame = self.frame.as_ref().filter(|_| wants_page && !is_open);
        if let Some(step) = frame.and_then(|frame| frame.guide(request.uri(), request.headers(), is_signed_in)) {
            return Ok(step);
        }
        if is_signed_in {
            request.extensions_mut().insert(SignedIn);
        } else if !is_open {
            return signed_out(wants_page);
        }
        let length = text(request.headers(), header::CONTENT_LENGTH).and_then(|length| length.parse::<usize>().ok());
        if length.is_some_and(|length| length > limits::BODY_BYTES) {
            return Err(ApiError::too_large());
        }
        Ok(next.run(request).await)
    }
}

pub async fn admit(State(guard): State<Arc<Guard>>, request: Request, next: Next) -> Response {
    let mut response = guard.pass(request, next).await.into_response();
    for (name, value) in HEADERS {
        response.headers_mut().entry(name).or_insert(HeaderValue::from_static(value));
    }
    guard.frame.iter().for_each(|frame| frame.allow_framing(response.headers_mut()));
    response
}

/// Another port on this machine, such as a dev server's, is as foreign as another site.
fn check_origin(headers: &HeaderMap, frame: Option<&Frame>, is_page: bool) -> Result<()> {
    let origin = headers.get(header::ORIGIN).map(|origin| origin.to_str().unwrap_or_default());
    let is_own = |origin: &str| origin.split_once("://").map(|(_, host)| host) == text(headers, header::HOST);
    if origin.zip(frame).is_some_and(|(origin, frame)| frame.is_host(origin)) {
        return Ok(());
    }
    // A browser sends no Origin with an image or a script, but says where the request came from.
    let embedded = matches!(text(headers, "sec-fetch-site"), Some("same-site" | "cross-site"))
        && match text(headers, "sec-fetch-dest") {
            Some("document") => false,
            // Who may frame a page is for `frame-ancestors` to say.
            Some("iframe") => frame.is_none() || !is_page,
            _ => true,
        };
    if embedded || origin.is_some_and(|origin| !is_own(origin)) {
        return Err(Problem::new(Code::Forbidden, "the request comes from another site", "open Belay's own address"));
    }
    Ok(())
}

fn signed_out(as_page: bool) -> Result<Response, ApiError> {
    let hint = "send the content of the data folder's `token` file as `Authorization: Bearer`";
    let error = ApiError(Problem::new(Code::Unauthorized, "the token is missing or wrong", hint));
    if !as_page {
        return Ok(([(header::WWW_AUTHENTICATE, "Bearer")], error).into_response());
    }
    Ok((error.status(), Html(include_str!("signed_out.html").replace("{assets}", assets::BASE))).into_response())
}

pub fn text(headers: &HeaderMap, name: impl header::AsHeaderName) -> Option<&str> {
    headers.get(name)?.to_str().ok()
}

pub fn cookies<'a>(headers: &'a HeaderMap, wanted: &'a str) -> impl Iterator<Item = &'a str> {
    let pairs = headers.get_all(header::COOKIE).iter().flat_map(|line| line.as_bytes().split(|byte| *byte == b';'));
    let pairs = pairs.filter_map(|pair| str::from_utf8(pair).ok()?.trim().split_once('='));
    pairs.filter_map(move |(name, value)| (name == wanted).then_some(value))
}

/// A query parameter's value, and the address without it.
pub fn take_parameter<'a>(uri: &'a Uri, name: &str) -> (Option<&'a str>, String) {
    let value = |pair: &'a str| pair.strip_prefix(name)?.strip_prefix('=');
    let pairs = uri.query().unwrap_or_default().split('&');
    let rest: Vec<_> = pairs.clone().filter(|pair| value(pair).is_none()).collect();
    // Two slashes would name another host.
    let target = format!("/{}?{}", uri.path().trim_start_matches(['/', '\\']), rest.join("&"));
    (pairs.filter_map(value).next_back(), target.trim_end_matches('?').to_owned())
}
