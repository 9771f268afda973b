//! The marker, checkpoints, diffs and rewinds.
