//! Finds a protocol's files, built in or on disk, and links them.

use std::path::{Path, PathBuf};

use include_dir::Dir;

use super::builtin::{Builtin, builtins, embedded, find_version};
use super::error::{Problem, SchemaError, SourceFile, did_you_mean};
use super::manifest::{Manifest, Protobuf};
use super::model::Schema;
use super::overlay::Definitions;
use super::{link, parser, text_file};

pub(super) const MANIFEST: &str = "protocol.toml";
const MAX_LAYERS: usize = 256;

/// A protocol's settings and packets, with every overlay applied.
#[derive(Debug)]
pub struct Protocol {
    /// As users write it, with the version filled in: `minecraft@1.21.1`, `mir2` or a path.
    pub name: String,
    /// Its settings, laid over those of the protocols that it extends.
    pub manifest: Manifest,
    /// Its packets, with every overlay applied.
    pub schema: Schema,
    /// Of each layer, the base first.
    folders: Vec<Folder>,
}

#[derive(Debug)]
enum Folder {
    Builtin(&'static Dir<'static>),
    Disk(PathBuf),
}

fn is_wire(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("wire"))
}

/// Writes the `.proto` files that a manifest names as a `.wire` file.
pub type Translate = fn(&Protobuf, manifest: &Path) -> Result<SourceFile, SchemaError>;

/// One `protocol.toml` and the `.wire` files beside it.
struct Layer {
    manifest: Manifest,
    files: Vec<SourceFile>,
    folder: Option<Folder>,
}

impl Protocol {
    /// `Protocol::load`, which is this with the protobuf compiler that `build.rs` does without.
    pub fn load_with(name: &str, translate: Translate) -> Result<Protocol, SchemaError> {
        let is_connection =
            |(_, connection): &(_, &str)| !connection.contains(['/', '\\']) && !Path::new(name).exists();
        if let Some((whole, connection)) = name.rsplit_once('#').filter(is_connection) {
            return Protocol::load_with(whole, translate)?.into_connection(connection);
        }
        let mut layers = Vec::new();
        let name = collect_layers(name, Path::new(""), &mut layers)?;
        for Layer { manifest, files, folder } in &mut layers {
            if let (Some(settings), Some(Folder::Disk(folder))) = (&manifest.protobuf, folder) {
                files.push(translate(settings, &folder.join(MANIFEST))?);
            }
        }
        Protocol::link(name, layers)
    }

    /// Builds a protocol from the text of a `protocol.toml` and of one `.wire` file.
    pub fn from_text(manifest: &str, wire: &str) -> Result<Protocol, SchemaError> {
        let file = |name: &str, text: &str| SourceFile { name: name.into(), text: text.to_owned().into() };
        let manifest = Manifest::parse(&file(MANIFEST, manifest))?;
        let extends = manifest.extends.clone();
        let mut layers = vec![Layer { manifest, files: vec![file("packets.wire", wire)], folder: None }];
        if let Some(base) = extends {
            collect_layers(&base, Path::new(""), &mut layers)?;
        }
        Protocol::link(MANIFEST.into(), layers)
    }

    /// Reads the file of that name beside each layer's definitions that has one, the base first.
    pub fn companions(&self, name: &str) -> Result<Vec<String>, SchemaError> {
        let read = |folder: &Folder| match folder {
            Folder::Builtin(folder) => {
                embedded(folder, |path| path.ends_with(name)).next().map(|it| Ok(it.text.into()))
            }
            Folder::Disk(folder) => Some(folder.join(name)).filter(|path| path.exists()).map(|path| {
                text_file::read(&path)
                    .map_err(|source| SchemaError::Unreadable { file: path.display().to_string(), source })
            }),
        };
        self.folders.iter().filter_map(read).collect()
    }

    fn link(name: String, layers: Vec<Layer>) -> Result<Protocol, SchemaError> {
        let mut manifest = Manifest::default();
        let mut files = Vec::new();
        let mut folders = Vec::new();
        for (depth, mut layer) in layers.into_iter().rev().enumerate() {
            manifest = layer.manifest.over(manifest);
            folders.extend(layer.folder);
            layer.files.sort_by(|a, b| a.name.cmp(&b.name));
            files.extend(layer.files.into_iter().map(|file| (depth, file)));
        }
        let build = || {
            let texts = files.iter().zip(0..).map(|((_, file), index)| parser::parse(&file.text, index));
            let parsed = texts.collect::<Result<Vec<_>, _>>()?;
            let mut definitions = Definitions::default();
            for (index, (items, (layer, _))) in parsed.iter().zip(&files).enumerate() {
                definitions.apply(items, *layer)?;
                if files.get(index + 1).is_none_or(|(next, _)| next != layer) {
                    definitions.finish_layer()?;
                }
            }
            link::link(&definitions, &manifest)
        };
        let locate = |Problem { place, message }| files[place.file as usize].1.error_at(place.offset as usize, message);
        let schema = build().map_err(locate)?;
        if let Some(Err(message)) = manifest.requests.as_ref().map(|requests| requests.check(&schema)) {
            return Err(SchemaError::Manifest { file: name, message });
        }
        Ok(Protocol { name, schema, manifest, folders })
    }
}

/// Appends the named protocol's layer and then those it extends. Returns its full name.
fn collect_layers(name: &str, relative_to: &Path, layers: &mut Vec<Layer>) -> Result<String, SchemaError> {
    if layers.len() > MAX_LAYERS {
        let message = format!("`extends` goes in a circle, or more than {MAX_LAYERS} deep");
        return Err(SchemaError::Manifest { file: relative_to.join(MANIFEST).display().to_string(), message });
    }
    let (game, version) = name.split_once('@').map_or((name, None), |(game, version)| (game, Some(version)));
    let Some(root) = builtins().iter().find(|it| it.game.eq_ignore_ascii_case(game)) else {
        if let Some((base, folder)) = collect_from_disk(name, relative_to.join(name), layers)? {
            collect_layers(&base, &folder, layers)?;
        }
        return Ok(name.into());
    };
    let mut push = |builtin: &Builtin| {
        let files = embedded(builtin.folder, is_wire).collect();
        let folder = Some(Folder::Builtin(builtin.folder));
        layers.push(Layer { manifest: builtin.manifest.clone(), files, folder });
    };
    let Some(version) = version.or(root.manifest.default.as_deref()) else {
        push(root);
        return Ok(root.game.into());
    };
    let builtin = find_version(root.game, version)?;
    push(builtin);
    match builtin.manifest.extends.as_deref() {
        None | Some("..") => push(root),
        // A version's folder has one of its names, so a copy of a game's folder also works from disk.
        Some(base) => drop(collect_layers(&base.replace("../", &format!("{}@", root.game)), relative_to, layers)?),
    }
    Ok(format!("{}@{version}", root.game))
}

/// Returns what the layer extends, and its folder. Following that from here would need too much stack.
fn collect_from_disk(
    name: &str,
    mut path: PathBuf,
    layers: &mut Vec<Layer>,
) -> Result<Option<(String, PathBuf)>, SchemaError> {
    if path.is_dir() {
        path.push(MANIFEST);
    } else if !name.ends_with(".toml") && !name.contains(['/', '\\']) {
        let hint = did_you_mean(name, builtins().iter().map(|it| it.game));
        return Err(SchemaError::UnknownProtocol(format!("`{name}` is not a built-in protocol or a folder{hint}")));
    }
    let unreadable = |path: &Path, source| SchemaError::Unreadable { file: path.display().to_string(), source };
    let read = |path: &Path| match text_file::read(path) {
        Ok(text) => Ok(SourceFile { name: path.display().to_string(), text: text.into() }),
        Err(source) => Err(unreadable(path, source)),
    };
    let manifest = Manifest::parse(&read(&path)?)?;
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    let mut files = Vec::new();
    for entry in folder.read_dir().map_err(|source| unreadable(folder, source))? {
        let entry = entry.map_err(|source| unreadable(folder, source))?;
        // Editors and archivers leave hidden companions such as `._packets.wire`.
        if is_wire(&entry.path()) && !entry.file_name().as_encoded_bytes().starts_with(b".") {
            files.push(read(&entry.path())?);
        }
    }
    let extends = manifest.extends.clone();
    // Resolved, so that a long chain of `..` does not outgrow the longest path.
    let folder = folder.canonicalize().map_err(|source| unreadable(folder, source))?;
    layers.push(Layer { manifest, files, folder: Some(Folder::Disk(folder.clone())) });
    Ok(extends.map(|base| (base, folder)))
}
