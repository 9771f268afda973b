//! Every limit on what a request may bring.

const MB: usize = 1 << 20;

pub const PROMPT_BYTES: usize = 4 * MB;
/// One image, as base64. The Messages API takes no more.
pub const IMAGE_BYTES: usize = 5 * MB;
pub const IMAGE_TYPES: [&str; 4] = ["image/png", "image/jpeg", "image/gif", "image/webp"];
pub const IMAGES: usize = 20;
pub const BODY_BYTES: usize = 32 * MB;
/// How much of a step's output its row carries. The rest loads on request.
pub const PREVIEW_BYTES: usize = 4096;
/// How much of one text an imported row carries.
pub const IMPORTED_TEXT_BYTES: usize = 256 << 10;
/// A file that a card shows as a diff, or that the editor opens.
pub const TEXT_FILE_BYTES: usize = 8 * MB;
/// Rows or runs in one page.
pub const PAGE: u32 = 10_000;
/// Hits of a search that names no limit.
pub const HITS: u32 = 50;
/// Runs that one Belay process drives at once.
pub const LIVE_RUNS: usize = 64;
pub const TERMINALS: usize = 32;
