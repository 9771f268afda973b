//! The only code that knows the `claude` CLI.
