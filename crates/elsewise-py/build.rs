//! Lets macOS link the extension under plain `cargo build`, with Python's symbols left open.

fn main() {
    pyo3_build_config::add_extension_module_link_args();
}
