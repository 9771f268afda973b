//! Reads the files that a run's options name, once, so that nothing an agent writes can change them later.

use std::io::Read;
use std::path::{Path, PathBuf};

use belay_model::{OrProblem, Problem, Result, RunOptions, limits};
use serde_json::Value;

use super::{goal, variables};
use crate::Host;
use crate::claude::host_tools::HostTool;

/// The schema is one argument of the CLI, and Linux takes no longer one.
const SCHEMA_BYTES: usize = 120_000;

/// The same options, with what each file holds in place of its name.
pub fn resolve(host: &Host, mut options: RunOptions) -> Result<RunOptions> {
    goal::check(&options)?;
    let cwd = options.cwd.clone().unwrap_or_default();
    let expanded = |path: &Path| path.strip_prefix("~").map_or(path.to_owned(), |rest| host.home.join(rest));
    let place = |name: &str| expanded(cwd.as_ref()).join(expanded(name.as_ref()));

    let arguments = std::mem::take(&mut options.arg);
    match options.prompt_file.take().map(|name| place(&name)) {
        Some(_) if !options.prompt.is_empty() => {
            return Err(Problem::invalid("both a prompt and --prompt-file are given", "give one of them"));
        }
        Some(file) => options.prompt = fill(&file, &read_text(&file)?, &arguments)?,
        None if arguments.is_empty() => {}
        None => return Err(Problem::invalid("--arg fills in a prompt file, and there is none", "add --prompt-file")),
    }

    variables::check(&options.env)?;
    if let Some(file) = options.env_file.take().map(|name| place(&name)) {
        options.env.splice(..0, variables::parse_file(&file, &read_text(&file)?)?);
    }
    if let Some(Value::String(name)) = &options.json_schema {
        options.json_schema = Some(read_json(&place(name))?);
    }
    if options.json_schema.as_ref().is_some_and(|it| !it.is_object() || it.to_string().len() > SCHEMA_BYTES) {
        let hint = r#"give one such as {"type": "object", "properties": {…}}"#;
        return Err(Problem::invalid("the JSON schema must be an object of at most 120 KB", hint));
    }
    if let Some(Value::String(name)) = &options.tools {
        options.tools = Some(read_tools(place(name))?);
    }
    Ok(options)
}

fn read_tools(file: PathBuf) -> Result<Value> {
    let in_file = |problem: Problem| Problem { message: format!("{}: {}", file.display(), problem.message), ..problem };
    let mut tools = HostTool::list(&read_json(&file)?).map_err(in_file)?;
    tools.iter_mut().for_each(|tool| tool.anchor(file.parent().unwrap_or(&file)));
    serde_json::to_value(tools).or_could_not("encode the tools")
}

/// Replaces each `{{KEY}}` in one pass, so a value is never searched for keys. Other braces stay.
fn fill(file: &Path, template: &str, arguments: &[String]) -> Result<String> {
    let pair = |argument| variables::split(argument, is_key);
    let pairs: Option<Vec<_>> = arguments.iter().map(String::as_str).map(pair).collect();
    let pairs = pairs.ok_or_else(|| Problem::invalid("an --arg is not KEY=VALUE", "write it as --arg ISSUE=42"))?;
    let (mut filled, mut rest) = (String::new(), template);
    while let Some(start) = rest.find("{{") {
        filled.push_str(&rest[..start]);
        let Some((key, after)) = rest[start + 2..].split_once("}}").filter(|(key, _)| is_key(key.trim())) else {
            filled.push('{');
            rest = &rest[start + 1..];
            continue;
        };
        let key = key.trim();
        let (_, value) = pairs.iter().rfind(|(name, _)| *name == key).ok_or_else(|| {
            let line = 1 + template[..template.len() - after.len()].matches('\n').count();
            let message = format!("{}, line {line}: {{{{{key}}}}} has no value", file.display());
            Problem::invalid(message, format!("add --arg {key}=VALUE"))
        })?;
        filled.push_str(value);
        rest = after;
    }
    Ok(filled + rest)
}

fn is_key(text: &str) -> bool {
    !text.is_empty() && text.chars().all(|it| it.is_alphanumeric() || "_-".contains(it))
}

fn read_json(file: &Path) -> Result<Value> {
    serde_json::from_str(&read_text(file)?)
        .map_err(|error| Problem::invalid(format!("{}: {error}", file.display()), "correct that JSON"))
}

/// UTF-8, or what a byte-order mark says, with Unix line ends.
fn read_text(file: &Path) -> Result<String> {
    let refuse = |why: &str, hint: &str| Problem::invalid(format!("{}: {why}", file.display()), hint);
    if !file.is_absolute() {
        return Err(refuse("it is not a full path", "give the file's path from `/` or `~`"));
    }
    let mut bytes = Vec::new();
    let read =
        std::fs::File::open(file).and_then(|it| it.take(limits::PROMPT_BYTES as u64 + 1).read_to_end(&mut bytes));
    if read.map_err(|error| refuse(&error.to_string(), "check the path"))? > limits::PROMPT_BYTES {
        return Err(refuse(&format!("it is over the limit of {} MB", limits::PROMPT_BYTES >> 20), "shorten it"));
    }
    match encoding_rs::UTF_8.decode(&bytes) {
        (text, _, false) if !text.contains('\0') => Ok(text.replace("\r\n", "\n").replace('\r', "\n")),
        _ => Err(refuse("it is not UTF-8 text", "save it as UTF-8")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keys_are_filled_once_and_other_braces_stay() {
        let arguments = ["A=first", "A={{B}}", "B=x=y"].map(str::to_owned);
        let filled = fill("p".as_ref(), r#"{{A}} {{ B }} {{{B}}} {{"a": 1}} ${{ github.ref }} {{"#, &arguments);
        assert_eq!(filled.unwrap(), r#"{{B}} x=y {x=y} {{"a": 1}} ${{ github.ref }} {{"#);
        assert_eq!(fill("p".as_ref(), "\n{{C}}", &arguments).unwrap_err().message, "p, line 2: {{C}} has no value");
    }
}
