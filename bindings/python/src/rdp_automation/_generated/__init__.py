"""Generated modules. `cargo xtask generate` writes them."""
