//! The proxy, and the cap that it enforces before the spend.

use crate::support::*;

/// On the default model.
const INPUT_USD: f64 = 4e-6;
const OUTPUT_USD: f64 = 20e-6;

fn writing(output_tokens: u64, reply: Reply) -> Reply {
    Reply { usage: scripted_model::Usage { output_tokens, ..reply.usage }, ..reply }
}

fn cost(run: &Value) -> f64 {
    run["total_cost_usd"].as_f64().unwrap()
}

#[tokio::test]
async fn parallel_sub_agents_never_book_more_than_the_cap() {
    for seed in 1..=3_u64 {
        let random = |salt: u64, below: u64| ((seed * 97 + salt).wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 33) % below;
        // Each conversation has one size of reply, so that the bill can be worked out from the requests alone.
        let sizes: Vec<_> = (0..4).map(|job| 20_000 + random(job, 40_000)).collect();
        let jobs = (0..4_u64).map(|job| {
            let reply = |turn: u64| after(random(10 * job + turn, 200), writing(sizes[job as usize], bash("ls")));
            on(&format!("side job {job}"), (0..9).map(reply).collect::<Vec<_>>())
        });
        let content = (0..4).flat_map(|job| sub_agent(&format!("side job {job}")).content).collect();
        let lead = on("delegate", [Reply { content, ..Reply::default() }, say("started")]);
        let world = World::new(jobs.chain([lead]).collect::<Vec<_>>()).await;
        let cap = 6.0 + random(99, 300) as f64 / 100.0;
        let run = world.belay(&["run", "delegate", "--json", &format!("--max-budget-usd={cap}")]).await.json();

        let requests = world.model.requests().await;
        let billed = requests.iter().map(|request| {
            let is_lead = !request.headers.contains_key("x-claude-code-agent-id");
            let job = (0..4).find(|job| request.body["messages"].to_string().contains(&format!("side job {job}")));
            let wanted = job.filter(|_| !is_lead).map_or(100, |job| sizes[job]);
            1000.0 * INPUT_USD + wanted.min(request.body["max_tokens"].as_u64().unwrap()) as f64 * OUTPUT_USD
        });
        let billed: f64 = billed.sum();
        assert!(billed <= cap && billed > cap - 0.5, "seed {seed}: {billed} of {cap}");
        assert!((cost(&run) - billed).abs() < 1e-6, "seed {seed}: booked {}, billed {billed}", cost(&run));
        assert_has(world.notices().await, "budget cap");
    }
}

#[tokio::test]
async fn the_last_request_is_trimmed_and_the_next_refused_also_after_a_resume() {
    let world = World::new([on("task", [writing(1_000_000, bash("ls")), say("finished")])]).await;
    let run = world.fail(&["task", "--max-budget-usd=0.5"]).await;
    assert_has(&run["result"], "of the $0.50 budget cap");
    assert_lacks(world.notices().await, "usage limit");
    world.fail(&["go on", "--resume=last"]).await;
    let requests = world.model.requests().await;
    assert_eq!((requests.len(), requests[0].headers["x-api-key"].as_str()), (1, KEY));
    assert!(cost(&run) > 0.3 && cost(&run) <= 0.5, "{run}");
    assert_eq!(world.run(&["go on", "--resume=last", "--max-budget-usd=1"]).await["result"], "finished");
}

#[tokio::test]
async fn a_reply_streams_through_and_one_that_is_cut_is_booked_at_its_reservation() {
    let content = [say("first"), say(&"word ".repeat(3000))].into_iter().flat_map(|it| it.content).collect();
    let slow = Reply { word_delay_ms: 200, content, ..Reply::default() };
    let cut = Reply { cut: true, ..say("half of it") };
    let world =
        World::new([on("slow", [slow]), on("cut", [cut]), on("busy", [failing(500, Some(1), say("ok"))])]).await;
    assert_eq!(cost(&world.run(&["busy", "--max-budget-usd=9"]).await), 0.006, "{}", world.notices().await);

    let run = world.belay(&["run", "cut", "--json", "--max-budget-usd=9"]).await.json();
    let reserved = world.model.requests().await[2].body["max_tokens"].as_f64().unwrap() * OUTPUT_USD;
    assert!(cost(&run) > reserved && cost(&run) <= 9.0, "{run}");
    assert_has(world.notices().await, "booked at its reservation");

    let server = Server::start(&world).await;
    let run = server.run(json!({"prompt": "slow", "max_budget_usd": 9})).await;
    eventually("the reply's first block", async || server.rows(&run, "reply").await.pop()).await;
    server.kill().await;
    assert!(cost(&world.json(&["history"]).await[0]) > reserved);
}

#[tokio::test]
async fn a_model_needs_a_price_under_a_cap_and_the_users_price_is_booked() {
    let world = World::new([on("task", [say("ok")])]).await;
    let args = ["run", "task", "--model=house-model", "--max-budget-usd=5"];
    world.belay(&args).await.assert_refused(1, "a price for house-model");
    world.configure("[prices]\nhouse-model = { input = 1, output = 10, cache_read = 0, cache_write = 1 }");
    assert_eq!(cost(&world.json(&args).await), 0.002);
}

#[tokio::test]
async fn a_key_from_a_helper_or_a_trusted_folder_passes_the_proxy_too() {
    let mut world = World::new([on("task", [writing(1_000_000, say("ok"))])]).await;
    world.env.remove("ANTHROPIC_API_KEY");
    world.put("../home/.claude/settings.json", json!({"apiKeyHelper": "echo helper-key"}).to_string());
    assert!(cost(&world.run(&["task", "--max-budget-usd=0.5"]).await) <= 0.5);
    let env = json!({"env": {"ANTHROPIC_API_KEY": "folder-key", "ANTHROPIC_BASE_URL": world.model.url()}});
    world.put(".claude/settings.json", env.to_string());
    assert!(cost(&world.run(&["task", "--max-budget-usd=0.5", "--trust"]).await) <= 0.5);
    let requests = world.model.requests().await;
    assert_eq!(requests.iter().map(|it| &it.headers["x-api-key"]).collect::<Vec<_>>(), ["helper-key", "folder-key"]);
    assert!(requests.iter().all(|it| it.body["max_tokens"].as_u64() < Some(25_000)));
}

#[tokio::test]
async fn a_login_goes_round_the_proxy_and_its_cap_is_approximate() {
    let mut world = World::new([on("long", vec![bash("ls"); 9]), on("short", [say("ok")])]).await;
    world.log_in();
    world.fail(&["long", "--max-budget-usd=0.005"]).await;
    assert_has(world.notices().await, "approximate");
    let requests = world.model.requests().await;
    assert_has(&requests[0].headers["authorization"], "sk-ant-oat01");
    assert_eq!(requests.len(), 2);
    let run = world.fail(&["short", "--max-budget-usd=0.005", "--max-iterations=9"]).await;
    assert_eq!(run["iterations"].as_array().unwrap().len(), 2);
}
