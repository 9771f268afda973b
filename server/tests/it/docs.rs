//! The manual agrees with the program.

use crate::support::*;

#[tokio::test]
async fn the_command_line_reference_is_current() {
    let generated = World::new([]).await.belay(&["reference"]).await.ok().stdout;
    assert!(generated == include_str!("../../../docs/cli.md"), "run `./dev with cargo run -- reference > docs/cli.md`");
}

#[tokio::test]
async fn the_examples_of_a_configuration_and_a_script_work() {
    let example = |page: &'static str, language: &str| {
        page.split(&format!("```{language}\n")).nth(1).unwrap().split("```").next().unwrap()
    };
    let script: scripted_model::Script =
        serde_json::from_str(example(include_str!("../../../docs/scripted-model.md"), "json")).unwrap();
    let world = World::new(script.conversations).await;
    world.configure(example(include_str!("../../../docs/configuration.md"), "toml"));
    let run = world.run(&["list the files", "--auth", "api-key"]).await;
    assert_eq!(
        (&run["result"], &run["model"], &run["mode"]),
        (&json!("There they are."), &json!("sonnet"), &json!("locked"))
    );
}
