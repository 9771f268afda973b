//! Each cent is booked once.

use belay_engine::prices::LIST_PRICES;
use belay_model::Usage;

use crate::support::*;

/// A reply with the scripted model's default usage, on the default model.
const REQUEST_USD: f64 = 0.006;

async fn assert_booked(world: &World) {
    let (run, requests) = (&world.json(&["history"]).await[0], world.model.requests().await.len());
    let cost = run["total_cost_usd"].as_f64().unwrap();
    assert!((cost - requests as f64 * REQUEST_USD).abs() < 1e-9, "{requests} requests cost {cost}");
    assert_eq!(
        (&run["usage"]["input_tokens"], &run["usage"]["output_tokens"]),
        (&json!(requests * 1000), &json!(requests * 100))
    );
}

#[tokio::test]
async fn across_turns_sub_agents_a_stop_a_kill_and_resumes() {
    let world = World::new([
        on("delegate", [sub_agent("side job"), say("ok")]),
        on("side job", [bash("ls"), say("ok")]),
        on("plain", [say("ok")]),
        on("park", [bash("touch x")]),
    ])
    .await;
    let server = Server::start(&world).await;
    let run = server.run(json!({"prompt": "delegate", "mode": "edit"})).await;
    let send = async |text: &str| server.post(&format!("{run}/message"), json!({"text": text})).await;
    server.reaches(&run, "done").await;
    send("plain").await;
    server.reaches(&run, "done").await;
    assert_booked(&world).await;

    send("park").await;
    server.card(&run).await;
    server.post(&format!("{run}/stop"), json!({})).await;
    assert_booked(&world).await;

    send("park").await;
    server.card(&run).await;
    let paid = world.model.requests().await.len() * 100;
    eventually("the reply's end", async || (server.get(&run).await["usage"]["output_tokens"] == paid).then_some(()))
        .await;
    server.kill().await;
    assert_booked(&world).await;

    for prompt in ["plain", "/clear", "plain"] {
        world.run(&[prompt, "--resume", "last"]).await;
        assert_booked(&world).await;
    }
}

#[tokio::test]
async fn list_prices_are_the_clis_own() {
    let usage = Usage {
        input_tokens: 1000,
        output_tokens: 300,
        cache_read_input_tokens: 70_000,
        cache_creation_input_tokens: 9000,
    };
    let reply = Reply { usage: serde_json::from_value(json!(usage)).unwrap(), ..say("ok") };
    let world = World::new([on("task", [reply])]).await;
    for (model, price) in LIST_PRICES {
        let cost = world.run(&["task", "--model", model, "--sandbox", "off"]).await["total_cost_usd"].as_f64().unwrap();
        assert!(
            (cost - price.cost(usage)).abs() < 1e-9,
            "{model}: the CLI says {cost}, the table {}",
            price.cost(usage)
        );
    }
}
