//! The gate: a pure function from rules, level and call to a decision and its reason.
