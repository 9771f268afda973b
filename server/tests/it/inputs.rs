//! Prompt files, variables and JSON schemas.

use crate::support::*;

#[tokio::test]
async fn a_prompt_file_is_filled_in_however_it_was_saved() {
    let world = World::new([on("Fix 42 in café\nnow", [say("filled")])]).await;
    let text = "\u{feff}Fix {{ISSUE}} in café\r\nnow";
    for bytes in [text.as_bytes().to_vec(), text.encode_utf16().flat_map(u16::to_le_bytes).collect()] {
        world.put("prompt.md", bytes);
        assert_eq!(world.run(&["--prompt-file=prompt.md", "--arg=ISSUE=42"]).await["result"], "filled");
    }
}

#[tokio::test]
async fn variables_come_from_the_config_then_the_file_then_the_flag_and_are_not_stored() {
    let world = World::new([on("task", [bash("echo $A $B $C | tee seen"), say("it is flag-value-0123")])]).await;
    world.configure("[env]\nA = 'config-value-0123'\nB = 'no'\nC = 'no'");
    world.put(".gitignore", "seen");
    world.put("../vars", "B=file-value-0123\nC=no\n");
    let args =
        ["run", "task", "--mode=auto", "--stream", "--env-file=../vars", "--env=C=flag-value-0123", "--env=D=zq7x"];
    let output = world.belay(&args).await.ok();
    assert_eq!(world.file("seen").unwrap(), "config-value-0123 file-value-0123 flag-value-0123\n");
    assert_lacks(output.stdout + &output.stderr, "value-0123");
    assert_lacks(world.files_with("value-0123", &world.data).await, "coder.db");
    assert_lacks(world.belay(&["export", "last", "--format=jsonl"]).await.ok().stdout, "value-0123");
    assert_lacks(world.files_with("D=zq7x", &world.data).await, "coder.db");

    world.run(&["more", "--resume=last", "--env=D=again"]).await;
    assert_has(world.notices().await, "This turn lacks B, C:");
    world.run(&["more", "--resume=last"]).await;
    assert_has(world.notices().await, "This turn lacks B, C, D:");

    world.run(&["more", "--resume=last", "--fork"]).await;
    let fork = world.belay(&["export", "last", "--format=jsonl"]).await.ok().stdout;
    assert_has(&fork, "[redacted:A] [redacted:B] [redacted:C]");
    assert_lacks(fork, "value-0123");
}

#[tokio::test]
async fn a_schema_gives_structured_output_or_a_failure() {
    let world = World::new([on("count", [tool("StructuredOutput", json!({"n": 3}))]), on("chat", [say("hi")])]).await;
    world.put("schema.json", json!({"type": "object", "properties": {"n": {"type": "integer"}}}).to_string());
    for more in ["--mode=locked", "--sealed"] {
        assert_eq!(
            world.run(&["count", "--json-schema=schema.json", more]).await["structured_output"],
            json!({"n": 3})
        );
    }
    assert_has(&world.fail(&["chat", "--json-schema=schema.json"]).await["result"], "no structured output");
}

#[tokio::test]
async fn a_mistake_is_refused_before_anything_starts() {
    let world = World::new([]).await;
    world.put("prompt.md", "Fix\n{{ISSUE}}");
    world.put("list.json", r#"[{"name": "a"}]"#);
    world.put("typo.json", r#"{"type": "objct"}"#);
    world.put("latin", b"A=caf\xe9");
    for (args, part) in [
        (&["--prompt-file=prompt.md"][..], "line 2: {{ISSUE}} has no value"),
        (&["--prompt-file=gone.md"], "gone.md"),
        (&["x", "--prompt-file=prompt.md"], "both"),
        (&["x", "--env=hunter2"], "number 1"),
        (&["x", "--env-file=prompt.md"], "line 1"),
        (&["x", "--env-file=latin"], "UTF-8"),
        (&["x", "--json-schema=list.json"], "an object"),
        (&["x", "--json-schema=prompt.md"], "line 1"),
        (&["x", "--json-schema=typo.json"], "correct the JSON schema"),
        (&["x", "--verify= "], "empty"),
        (&["x", "--max-budget-usd=NaN"], "above 0"),
        (&["x", "--pin=latest"], "not a pin"),
        (&["x", "--sealed", "--tools=list.json"], "tool 1: missing field"),
        (&["x", "--sealed", "--web-search", "--max-budget-usd=1"], "--web-search-allowance"),
        (&["x", "--sealed", "--trust"], "--trust"),
        (&["x", "--web-search"], "--sealed"),
        (&["x", "--sandbox=container"], "--image"),
        (&["x", "--image=any"], "--sandbox container"),
    ] {
        world.belay(&[&["run"], args].concat()).await.assert_refused(2, part);
    }
    assert_eq!((world.json(&["history"]).await, world.model.requests().await.len()), (json!([]), 0));
}
