//! The `belay` program: thin adapters from the command line, HTTP and MCP to the engine.

mod cli;
mod http;
mod mcp;
mod space;

fn main() -> std::process::ExitCode {
    cli::main()
}
