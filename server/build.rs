//! Puts the CSS and the islands' wasm where the binary embeds them, so that a plain
//! `cargo build` gives the whole server.

use std::error::Error;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const WASM_TARGET: &str = "wasm32-unknown-unknown";

fn main() -> Result<()> {
    let root = PathBuf::from(env::var("CARGO_MANIFEST_DIR")?).join("..");
    let out = PathBuf::from(env::var("OUT_DIR")?);
    for input in [
        "style",
        "app/src/islands",
        "app/src/lib.rs",
        "app/Cargo.toml",
        "Cargo.lock",
    ] {
        println!("cargo::rerun-if-changed=../{input}");
    }
    println!("cargo::rerun-if-changed=src/assets");
    println!("cargo::rerun-if-env-changed=COUNTERSIGN_REQUIRE_ISLANDS");

    fs::write(out.join("app.css"), stylesheet(&root.join("style"))?)?;
    if has_wasm_target()? {
        build_islands(&root, &out)?;
    } else if env::var_os("COUNTERSIGN_REQUIRE_ISLANDS").is_some_and(|value| value == "1") {
        return Err(format!("the islands need the target: rustup target add {WASM_TARGET}").into());
    } else {
        println!(
            "cargo::warning=no {WASM_TARGET} target: pages will work, without live search and updates"
        );
        fs::write(out.join("islands.js"), "")?;
        fs::write(out.join("islands_bg.wasm"), "")?;
    }

    let mut hasher = DefaultHasher::new();
    let generated = ["app.css", "islands.js", "islands_bg.wasm"].map(|name| out.join(name));
    for file in generated
        .into_iter()
        .chain(files(&root.join("server/src/assets"))?)
    {
        fs::read(file)?.hash(&mut hasher);
    }
    println!("cargo::rustc-env=ASSETS_HASH={:016x}", hasher.finish());
    Ok(())
}

fn files(folder: &Path) -> Result<Vec<PathBuf>> {
    let paths = fs::read_dir(folder)?.map(|entry| Ok(entry?.path()));
    let mut paths = paths.collect::<Result<Vec<_>>>()?;
    paths.sort();
    Ok(paths)
}

/// Every sheet, in the order of their names.
fn stylesheet(folder: &Path) -> Result<String> {
    let sheets = files(folder)?
        .into_iter()
        .filter(|path| path.extension().is_some_and(|e| e == "css"));
    sheets.map(|sheet| Ok(fs::read_to_string(sheet)?)).collect()
}

fn has_wasm_target() -> Result<bool> {
    let sysroot = Command::new(env::var("RUSTC")?)
        .args(["--print", "sysroot"])
        .output()?;
    let sysroot = PathBuf::from(String::from_utf8(sysroot.stdout)?.trim());
    Ok(sysroot.join("lib/rustlib").join(WASM_TARGET).is_dir())
}

fn build_islands(root: &Path, out: &Path) -> Result<()> {
    // Beside the profile's folder: that one is locked, and OUT_DIR differs for build and clippy.
    let target_dir = out
        .ancestors()
        .nth(4)
        .ok_or("OUT_DIR is too shallow")?
        .join("islands");
    let status = Command::new(env::var("CARGO")?)
        .current_dir(root)
        .args([
            "rustc",
            "--package",
            "countersign-app",
            "--lib",
            "--crate-type",
            "cdylib",
        ])
        .args([
            "--features",
            "hydrate",
            "--profile",
            "wasm",
            "--target",
            WASM_TARGET,
        ])
        .arg("--target-dir")
        .arg(&target_dir)
        .env_remove("RUSTC_WORKSPACE_WRAPPER")
        .env_remove("RUSTFLAGS")
        .env_remove("CARGO_ENCODED_RUSTFLAGS")
        .env_remove("CARGO_BUILD_BUILD_DIR")
        .status()?;
    if !status.success() {
        return Err("the islands did not build".into());
    }
    wasm_bindgen_cli_support::Bindgen::new()
        .input_path(target_dir.join(WASM_TARGET).join("wasm/app.wasm"))
        .out_name("islands")
        .web(true)?
        .omit_default_module_path(true)
        .remove_name_section(true)
        .generate(out)?;
    Ok(())
}
