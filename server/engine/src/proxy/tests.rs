//! What the real CLI cannot be made to send, and the sums behind the cap.

use std::sync::{Arc, OnceLock};

use proptest::prelude::*;
use serde_json::{Value, json};
use tokio::sync::mpsc;

use super::receipt::Tab;
use super::*;
use crate::prices::Price;

const PRICE: Price = Price { input: 4.0, output: 20.0, cache_read: 0.2, cache_write: 5.0 };
const CAPPED: Terms = Terms { capped: true, seal: None, search_allowance: None };
const STREAM: &str = concat!(
    "event: message_start\r\n",
    r#"data: {"type":"message_start","message":{"usage":{"input_tokens":1000,"output_tokens":1,"#,
    r#""cache_creation_input_tokens":300,"cache_creation":{"ephemeral_1h_input_tokens":100}}}}"#,
    "\r\n\r\n",
    r#"data:{"type":"message_delta","usage":{"output_tokens":50,"server_tool_use":{"web_search_requests":2}}}"#,
    "\n\ndata: {\"type\":\"message_stop\"}\n",
);

fn receipts(chunks: &[&[u8]]) -> Vec<Receipt> {
    let (run, mut tolls) = mpsc::unbounded_channel();
    let mut tab = Tab::open(run);
    tab.receipt = Receipt::Cut;
    chunks.iter().for_each(|chunk| tab.read_events(chunk));
    drop(tab);
    let receipt = |toll| if let Toll::Closed { receipt, .. } = toll { receipt } else { panic!("{toll:?}") };
    std::iter::from_fn(|| tolls.try_recv().ok()).map(receipt).collect()
}

#[test]
fn a_stream_is_booked_once_wherever_it_is_split_and_at_its_reservation_wherever_it_is_cut() {
    for at in 0..STREAM.len() {
        let (start, end) = STREAM.as_bytes().split_at(at);
        assert_eq!(receipts(&[start]), [Receipt::Cut]);
        let [Receipt::Paid(bill)] = &receipts(&[start, end])[..] else { panic!("split at {at}") };
        let expected = (1000.0 * 4.0 + 50.0 * 20.0 + 200.0 * 5.0 + 100.0 * 8.0) / 1e6 + 0.02;
        assert!((bill.spend(String::new(), PRICE).cost_usd - expected).abs() < 1e-12);
    }
    assert_eq!(receipts(&[b"data: {\"type\":\"message_stop\"}\n"]), [Receipt::Cut]);
}

#[test]
fn a_seal_fixes_the_model_and_the_tools_and_refuses_what_the_provider_would_do() {
    let model = Arc::new(OnceLock::from("fixed".to_owned()));
    let seal = |web_search| Seal { model: model.clone(), tools: vec!["mine".to_owned()], web_search };
    let link = json!({"type": "image", "source": {"type": "url", "url": "https://example.invalid"}});
    let saying = |block: Value| json!({"messages": [{"role": "user", "content": [block]}]});

    let mut request = saying(json!({"type": "tool_use", "input": {"content": [link]}}));
    (request["model"], request["tools"]) = (json!("other"), json!([{"name": "Bash"}, {"name": "mine"}]));
    seal(false).apply(&mut request).unwrap();
    assert_eq!((&request["model"], &request["tools"]), (&json!("fixed"), &json!([{"name": "mine"}])));

    let mut search = json!({"tools": [{"type": "web_search_20250305", "name": "web_search"}]});
    assert!(seal(false).apply(&mut search).is_err() && seal(true).apply(&mut search).is_ok());
    for mut request in [
        json!({"tools": [{"type": "web_fetch_20250910", "name": "mine"}]}),
        json!({"tools": [{"type": "code_execution_20250825", "name": "code_execution"}]}),
        json!({"mcp_servers": [{"url": "https://example.invalid"}]}),
        json!({"container": "container_1"}),
        saying(json!({"type": "tool_result", "content": [link]})),
        saying(json!({"type": "document", "source": {"type": "file", "file_id": "file_1"}})),
    ] {
        assert!(seal(true).apply(&mut request).is_err(), "{request}");
    }
}

#[test]
fn a_trimmed_request_keeps_its_thinking_budget_below_its_limit() {
    let mut request = json!({"max_tokens": 32000, "thinking": {"type": "enabled", "budget_tokens": 31999}});
    assert!(matches!(Quote::of(&mut request, &CAPPED).unwrap().fit(PRICE, 0.02, false), Fit::Short(_)));
    quote::trim(&mut request, 2000);
    assert_eq!((&request["max_tokens"], &request["thinking"]["budget_tokens"]), (&json!(2000), &json!(1999)));
}

#[tokio::test]
async fn only_the_messages_routes_are_served_and_only_with_the_runs_key() {
    let door = Door::open().unwrap();
    let (url, key) = (format!("http://127.0.0.1:{}", door.port), door.key.clone());
    // The proxy is its own upstream here, where the real key would be turned down.
    let credential = Credential::Fixed { key: Some("real".to_owned()), bearer: None };
    let (custom_headers, via, extra_certificates) = Default::default();
    let upstream = Upstream { url: url.parse().unwrap(), credential, custom_headers, via, extra_certificates };
    let _proxy = Proxy::start(door, None, upstream, CAPPED).unwrap();
    let client = reqwest::Client::builder().no_proxy().build().unwrap();
    let post = async |path: &str, key: &str| {
        let request = json!({"max_tokens": 1, "tools": [{"type": "web_search_20250305"}]});
        client.post(format!("{url}{path}")).header("x-api-key", key).json(&request).send().await.unwrap()
    };
    assert_eq!(post("/v1/messages", "real").await.status(), 401);
    assert_eq!(post("/v1/messages/batches", &key).await.status(), 404);
    let refusal = post("/v1/messages", &key).await;
    assert_eq!((refusal.status().as_u16(), refusal.headers()["x-should-retry"].as_bytes()), (429, &b"false"[..]));
}

proptest! {
    #![proptest_config(crate::seeded(256))]

    #[test]
    fn what_is_let_go_fits_what_is_left_and_wastes_none_of_it(
        bytes in 0..50_000usize, asked in 1..128_000u64, left in 0.0..3.0, in_flight: bool,
    ) {
        let quote = Quote::of(&mut json!({"max_tokens": asked, "system": "x".repeat(bytes)}), &CAPPED).unwrap();
        let cost = |max_tokens| quote.reservation(PRICE, max_tokens).cost_usd;
        prop_assert!(cost(0) >= bytes as f64 * PRICE.cache_write / 1e6);
        match quote.fit(PRICE, left, in_flight) {
            Fit::Go(granted) => prop_assert!(cost(granted) <= left && (granted == asked || cost(granted + 1) > left)),
            Fit::Wait => prop_assert!(in_flight && cost(asked) > left),
            Fit::Short(need) => prop_assert!(!in_flight && need > left),
        }
    }
}
