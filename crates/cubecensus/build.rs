//! Records the compiler's version, which `bench` reports.

use std::env;
use std::process::Command;

fn main() {
    let compiler = env::var_os("RUSTC").expect("Cargo sets RUSTC for build scripts");
    let output = Command::new(compiler).arg("--version").output();
    let version = output.expect("the compiler runs").stdout;
    println!(
        "cargo::rustc-env=COMPILER_VERSION={}",
        String::from_utf8_lossy(&version).trim()
    );
    println!("cargo::rerun-if-changed=build.rs");
}
