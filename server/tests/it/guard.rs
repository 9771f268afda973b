//! The token, the host and the origin, on every kind of route.

use std::os::unix::fs::PermissionsExt;

use reqwest::Method;

use crate::support::*;

const ROUTES: [(Method, &str); 8] = [
    (Method::GET, "/"),
    (Method::GET, "/run/last"),
    (Method::GET, "/api/runs"),
    (Method::POST, "/api/run"),
    (Method::GET, "/api/run/last/events"),
    (Method::GET, "/api/no-such-route"),
    (Method::GET, "/ui/live"),
    (Method::POST, "/ui/overview"),
];

async fn status(request: reqwest::RequestBuilder) -> u16 {
    request.send().await.unwrap().status().as_u16()
}

#[tokio::test]
async fn every_route_needs_the_token_and_refuses_a_foreign_host_or_origin() {
    let world = World::new([]).await;
    let server = Server::start(&world).await;
    for (method, path) in ROUTES {
        let bare = || server.client.request(method.clone(), format!("{}{path}", server.url));
        assert_eq!(status(bare()).await, 401, "{path}");
        assert_eq!(status(bare().bearer_auth(&server.token[1..])).await, 401, "{path}");
    }
    for (method, path) in ROUTES.into_iter().chain([(Method::GET, "/api/health")]) {
        let foreign = [
            ("host", "evil.example"),
            ("host", "localhost.evil.example:4790"),
            ("host", "192.0.2.1"),
            ("origin", "https://evil.example"),
            ("origin", "http://127.0.0.1:1"),
            ("origin", "null"),
            ("sec-fetch-site", "same-site"),
        ];
        for (name, value) in foreign {
            assert_eq!(status(server.request(method.clone(), path).header(name, value)).await, 403, "{path} {value}");
        }
    }
    assert_eq!(status(server.request(Method::GET, "/api/runs").header("origin", &server.url)).await, 200);
    assert_eq!(status(server.client.get(format!("{}/api/runs?token={}", server.url, server.token))).await, 401);
}

#[tokio::test]
async fn health_is_open_and_tells_only_the_signed_in_anything() {
    let world = World::new([]).await;
    let server = Server::start(&world).await;
    let open = server.client.get(format!("{}/api/health", server.url)).send().await.unwrap();
    assert_eq!(open.json::<Value>().await.unwrap(), json!({"status": "up"}));
    assert_eq!(server.get("/api/health").await["claude"]["payer"], "your API key");
}

#[tokio::test]
async fn the_printed_address_signs_in_and_the_secret_is_private() {
    let world = World::new([]).await;
    let server = Server::start(&world).await;
    let signed =
        server.client.get(format!("{}//evil.example?token={}&a=b", server.url, server.token)).send().await.unwrap();
    assert_eq!(signed.headers()["location"], "/evil.example?a=b");
    let cookie = signed.headers()["set-cookie"].to_str().unwrap();
    assert_has(cookie, "HttpOnly");
    let with_cookie =
        server.client.get(format!("{}/api/runs", server.url)).header("cookie", cookie.split(';').next().unwrap());
    assert_eq!(status(with_cookie).await, 200);

    let mode = |path: &std::path::Path| path.metadata().unwrap().permissions().mode() & 0o777;
    assert_eq!((mode(&world.data), mode(&world.data.join("token"))), (0o700, 0o600));
    assert_eq!(world.file(world.data.join("token")), Some(server.token));
}
