//! The `belay` program: thin adapters from the command line and HTTP to the engine.

mod cli;
mod http;

fn main() -> std::process::ExitCode {
    cli::main()
}
