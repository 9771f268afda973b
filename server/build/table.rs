//! Compresses the assets, and writes the table that the server includes.

use std::fmt::Write as _;
use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::Read;
use std::path::Path;

use flate2::Compression;
use flate2::read::GzEncoder;

use crate::{Asset, Result, is_release};

pub fn write(assets: &[Asset], out: &Path) -> Result<()> {
    let folder = out.join("compressed");
    fs::create_dir_all(&folder)?;
    let (mut table, mut hashes) = (String::new(), Vec::new());
    for (name, content) in assets {
        let content_hash = hash(content);
        let (gzip, brotli, stamp) =
            (folder.join(format!("{name}.gz")), folder.join(format!("{name}.br")), folder.join(name));
        if fs::read_to_string(&stamp).ok().as_ref() != Some(&content_hash) {
            let level = if is_release() { Compression::best() } else { Compression::fast() };
            fs::write(&gzip, read_all(GzEncoder::new(content.as_slice(), level))?)?;
            // Brotli takes too long for an edit-and-test loop, so a debug build serves gzip alone.
            let source = brotli::CompressorReader::new(content.as_slice(), 1 << 16, 11, 22);
            fs::write(&brotli, if is_release() { read_all(source)? } else { Vec::new() })?;
            fs::write(stamp, &content_hash)?;
        }
        writeln!(
            table,
            "Asset {{ name: {name:?}, gzip: include_bytes!({gzip:?}), brotli: include_bytes!({brotli:?}) }},"
        )?;
        hashes.push(content_hash);
    }
    println!("cargo::rustc-env=BELAY_ASSETS=/assets/{}", hash(&hashes));
    Ok(fs::write(out.join("assets.rs"), format!("&[\n{table}]"))?)
}

fn read_all(mut source: impl Read) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    source.read_to_end(&mut bytes)?;
    Ok(bytes)
}

fn hash(content: &impl Hash) -> String {
    let mut hasher = DefaultHasher::new();
    content.hash(&mut hasher);
    format!("{:016x}", hasher.finish())
}
