//! Declares the embedded directories as inputs, which `include_dir!` does not do.

fn main() {
    println!("cargo::rerun-if-changed=published");
    println!("cargo::rerun-if-changed=puzzles");
}
