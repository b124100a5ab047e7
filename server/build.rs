//! Compresses the CSS, the scripts and the wasm for the binary to embed, so that a plain
//! `cargo build` gives the whole server.

use std::error::Error;
use std::fmt::Write as _;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use flate2::Compression;
use flate2::write::GzEncoder;

type Result<T> = std::result::Result<T, Box<dyn Error>>;
/// A name in the assets' folder, and the content.
type Asset = (String, Vec<u8>);

const WASM_TARGET: &str = "wasm32-unknown-unknown";

/// The files of `style`, in the order of the cascade: what all pages share comes first.
const STYLESHEETS: [&str; 19] = [
    "tokens",
    "elements",
    "frame",
    "components",
    "forms",
    "catalog",
    "field-table",
    "api",
    "governance",
    "health",
    "contract",
    "coverage",
    "editor",
    "glossary",
    "home",
    "lineage",
    "readers",
    "registry",
    "search",
];

/// A crate that runs in the browser.
struct Module {
    name: &'static str,
    package: &'static str,
    feature: &'static str,
    profile: &'static str,
    inputs: &'static [&'static str],
}

fn main() -> Result<()> {
    let root = PathBuf::from(env::var("CARGO_MANIFEST_DIR")?).join("..");
    let out = PathBuf::from(env::var("OUT_DIR")?);
    let is_release = env::var("PROFILE")? == "release";
    let is_optimised = is_release || env::var_os("CARGO_FEATURE_OPTIMISED_EDITOR").is_some();
    watch(&["style", "server/assets", "Cargo.lock"]);

    let mut assets = vec![(
        "app.css".to_owned(),
        stylesheet(&root.join("style"))?.into_bytes(),
    )];
    collect(&root.join("server/assets"), "", &mut assets)?;
    let islands = Module {
        name: "islands",
        package: "countersign-app",
        feature: "hydrate",
        profile: "wasm",
        inputs: &["app/src/islands", "app/src/lib.rs", "app/Cargo.toml"],
    };
    let editor = Module {
        name: "editor",
        package: "countersign-editor",
        feature: "module",
        profile: if is_optimised { "wasm" } else { "wasm-dev" },
        inputs: &[
            "crates/editor/src",
            "crates/editor/Cargo.toml",
            "crates/contract/src",
            "crates/contract/Cargo.toml",
            "crates/formats/src",
            "crates/formats/Cargo.toml",
        ],
    };
    if has_wasm_target()? {
        let mut modules = vec![islands];
        modules.extend((!is_set("COUNTERSIGN_SKIP_EDITOR")).then_some(editor));
        for together in modules.chunk_by(|one, next| one.profile == next.profile) {
            let built = build(together, &root, &out)?;
            for module in together {
                assets.extend(module.bind(&built, &out)?);
            }
        }
    } else if is_set("COUNTERSIGN_REQUIRE_ISLANDS") {
        return Err(format!("the islands need the target: rustup target add {WASM_TARGET}").into());
    } else {
        println!(
            "cargo::warning=no {WASM_TARGET} target: pages will work, without live search, updates and the editor"
        );
        // There are no islands to wake.
        assets.retain(|(name, _)| name != "boot.js");
        assets.push(("boot.js".to_owned(), Vec::new()));
    }

    let mut hasher = DefaultHasher::new();
    assets.hash(&mut hasher);
    println!("cargo::rustc-env=ASSETS_HASH={:016x}", hasher.finish());
    embed(&assets, &out, is_optimised)
}

fn watch(inputs: &[&str]) {
    for input in inputs {
        println!("cargo::rerun-if-changed=../{input}");
    }
}

fn is_set(variable: &str) -> bool {
    println!("cargo::rerun-if-env-changed={variable}");
    env::var_os(variable).is_some_and(|value| value == "1")
}

fn collect(folder: &Path, prefix: &str, assets: &mut Vec<Asset>) -> Result<()> {
    for path in files(folder)? {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        if path.is_dir() {
            collect(&path, &format!("{prefix}{name}/"), assets)?;
        } else if !name.starts_with('.') {
            assets.push((format!("{prefix}{name}"), fs::read(&path)?));
        }
    }
    Ok(())
}

/// Writes `assets.rs`, the list of each name with its gzipped bytes.
fn embed(assets: &[Asset], out: &Path, is_optimised: bool) -> Result<()> {
    let mut list = String::new();
    for (index, (name, content)) in assets.iter().enumerate() {
        // This script is not optimised, and a debug build of the editor is large.
        let is_slow = !is_optimised && name == "editor.wasm";
        let level = Compression::new(if is_slow { 1 } else { 6 });
        let mut encoder = GzEncoder::new(Vec::new(), level);
        encoder.write_all(content)?;
        let file = out.join(format!("asset-{index}.gz"));
        fs::write(&file, encoder.finish()?)?;
        writeln!(list, "({name:?}, include_bytes!({file:?})),")?;
    }
    Ok(fs::write(out.join("assets.rs"), format!("&[{list}]"))?)
}

fn files(folder: &Path) -> Result<Vec<PathBuf>> {
    let paths = fs::read_dir(folder)?.map(|entry| Ok(entry?.path()));
    let mut paths = paths.collect::<Result<Vec<_>>>()?;
    paths.sort();
    Ok(paths)
}

fn stylesheet(folder: &Path) -> Result<String> {
    let paths = STYLESHEETS.map(|name| folder.join(format!("{name}.css")));
    let is_sheet = |path: &PathBuf| path.extension().is_some_and(|e| e == "css");
    let mut sheets = files(folder)?.into_iter().filter(is_sheet);
    if let Some(forgotten) = sheets.find(|sheet| !paths.contains(sheet)) {
        return Err(format!("add {} to STYLESHEETS", forgotten.display()).into());
    }
    let texts = paths.iter().map(|path| Ok(fs::read_to_string(path)?));
    texts.collect()
}

fn has_wasm_target() -> Result<bool> {
    let sysroot = Command::new(env::var("RUSTC")?)
        .args(["--print", "sysroot"])
        .output()?;
    let sysroot = PathBuf::from(String::from_utf8(sysroot.stdout)?.trim());
    Ok(sysroot.join("lib/rustlib").join(WASM_TARGET).is_dir())
}

/// Returns the folder that they are in. One call builds what they share once, and keeps more cores busy.
fn build(modules: &[Module], root: &Path, out: &Path) -> Result<PathBuf> {
    // Beside the profile's folder: that one is locked, and OUT_DIR differs for build and clippy.
    let target = out.ancestors().nth(4).ok_or("OUT_DIR is too shallow")?;
    let (target_dir, profile) = (target.join("browser"), modules[0].profile);
    let mut cargo = Command::new(env::var("CARGO")?);
    cargo.current_dir(root).args(["build", "--examples"]);
    for Module {
        package,
        feature,
        inputs,
        ..
    } in modules
    {
        watch(inputs);
        cargo.args([
            "--package",
            package,
            "--features",
            &format!("{package}/{feature}"),
        ]);
    }
    let status = cargo
        .args(["--profile", profile, "--target", WASM_TARGET])
        .arg("--target-dir")
        .arg(&target_dir)
        .env_remove("RUSTC_WORKSPACE_WRAPPER")
        .env_remove("RUSTFLAGS")
        .env_remove("CARGO_ENCODED_RUSTFLAGS")
        .env_remove("CARGO_BUILD_BUILD_DIR")
        .status()?;
    if !status.success() {
        return Err("a module for the browser did not build".into());
    }
    Ok(target_dir.join(WASM_TARGET).join(profile).join("examples"))
}

impl Module {
    /// Returns the wasm and the script that loads it.
    fn bind(&self, built: &Path, out: &Path) -> Result<[Asset; 2]> {
        let name = self.name;
        wasm_bindgen_cli_support::Bindgen::new()
            .input_path(built.join(format!("{name}_module.wasm")))
            .out_name(name)
            .web(true)?
            .omit_default_module_path(true)
            .remove_name_section(true)
            .generate(out)?;
        let read = |suffix: &str| fs::read(out.join(format!("{name}{suffix}")));
        Ok([
            (format!("{name}.js"), read(".js")?),
            (format!("{name}.wasm"), read("_bg.wasm")?),
        ])
    }
}
