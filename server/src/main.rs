//! The `belay` program: thin adapters from the command line, HTTP and MCP to the engine.

mod cli;
mod http;
mod mcp;
mod space;

fn main() -> std::process::ExitCode {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    give_large_blocks_back();
    cli::main()
}

/// Once glibc has freed a large block, it keeps that much for each thread. Fixed thresholds turn that off.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
#[allow(unsafe_code, reason = "mallopt has no safe wrapper")]
fn give_large_blocks_back() {
    // SAFETY: it takes two integers, and no other thread exists yet.
    unsafe {
        libc::mallopt(libc::M_MMAP_THRESHOLD, 2 << 20);
        libc::mallopt(libc::M_TRIM_THRESHOLD, 4 << 20);
    }
}
