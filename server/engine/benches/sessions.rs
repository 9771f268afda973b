//! Times listing, import and search on a `claude` config folder, which it only reads.
//!
//! `cargo bench -p belay-engine --bench sessions -- FOLDER [QUERY…]`

#![allow(clippy::print_stdout, reason = "a benchmark prints its figures")]

use std::error::Error;
use std::time::Instant;

use belay_engine::{Engine, Host};
use belay_model::{ImportSource, Sessions, limits};

const SEARCHES: usize = 5;

#[tokio::main]
async fn main() -> Result<(), Box<dyn Error>> {
    let mut args = std::env::args().skip(1).filter(|arg| arg != "--bench");
    let folder = args.next().ok_or("name a claude config folder")?;
    let home = tempfile::tempdir()?;
    let env = [("HOME".into(), home.path().into()), ("CLAUDE_CONFIG_DIR".into(), folder.into())];
    let engine = Engine::open(Host::new(env.into(), &std::env::current_dir()?)?).await?;

    let started = Instant::now();
    let sessions = engine.sessions().await?;
    let megabytes = sessions.iter().map(|session| session.bytes).sum::<u64>() / 1_000_000;
    println!("list {} sessions of {megabytes} MB: {:.0?}", sessions.len(), started.elapsed());
    for pass in ["import", "import again"] {
        let started = Instant::now();
        let stats = engine.import(ImportSource::All).await?;
        println!("{pass}, {} read: {:.2?}", stats.imported, started.elapsed());
    }
    for query in args {
        let (mut times, mut hits) = (Vec::new(), 0);
        for _ in 0..SEARCHES {
            let started = Instant::now();
            hits = engine.search(&query, limits::HITS).await?.len();
            times.push(started.elapsed());
        }
        times.sort();
        println!("search {query:?}, {hits} hits: {:.1?}", times[SEARCHES / 2]);
    }
    engine.close().await;
    println!("store: {} MB", engine.host.data_dir.join("coder.db").metadata()?.len() / 1_000_000);
    Ok(())
}
