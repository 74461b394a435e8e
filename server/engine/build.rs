//! Rebuilds the engine when a file is added to the status page. `rust-embed` tracks only the files
//! that it has already embedded.

fn main() {
    println!("cargo::rerun-if-changed=../../assets/admin");
}
