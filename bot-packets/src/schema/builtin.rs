//! The protocols that are compiled into the program.

use std::borrow::Cow;
use std::path::Path;
use std::sync::LazyLock;

use include_dir::{Dir, include_dir};

use super::error::{SchemaError, SourceFile};
use super::load::MANIFEST;
use super::manifest::Manifest;

/// One folder a game, holding one folder a version.
static GAMES: Dir = include_dir!("$CARGO_MANIFEST_DIR/protocols");

/// A protocol that ships with sockbot.
#[derive(Debug)]
pub struct Builtin {
    /// The game's name, as in `--protocol`.
    pub game: &'static str,
    /// Its own layer only.
    pub manifest: Manifest,
    pub(super) folder: &'static Dir<'static>,
}

impl Builtin {
    /// The version of a game that has this protocol number.
    pub fn numbered(game: &str, number: i32) -> Option<&'static Builtin> {
        builtins().iter().find(|it| it.game == game && it.manifest.number == Some(number))
    }

    /// The text of the file of that name beside its own definitions, if it has one.
    pub fn companion(&self, name: &str) -> Option<Cow<'static, str>> {
        embedded(self.folder, |path| path.ends_with(name)).next().map(|file| file.text)
    }

    /// A name that loads it.
    pub fn name(&self) -> String {
        self.manifest.versions.last().map_or_else(|| self.game.into(), |version| format!("{}@{version}", self.game))
    }
}

/// Each game, followed by its versions in the order of their numbers.
pub fn builtins() -> &'static [Builtin] {
    static ALL: LazyLock<Vec<Builtin>> = LazyLock::new(|| {
        let mut all = Vec::new();
        for root in GAMES.dirs() {
            let game = root.path().to_str().expect("folder names are ASCII");
            for folder in [root].into_iter().chain(root.dirs()) {
                let file = embedded(folder, |path| path.ends_with(MANIFEST)).next().expect("a folder has a manifest");
                let manifest = Manifest::parse(&file).unwrap_or_else(|error| panic!("{error}"));
                all.push(Builtin { game, manifest, folder });
            }
        }
        all.sort_by_key(|it| (it.game, !it.manifest.versions.is_empty(), it.manifest.number, it.folder.path()));
        all
    });
    &ALL
}

pub(super) fn embedded(folder: &'static Dir, keep: impl Fn(&Path) -> bool) -> impl Iterator<Item = SourceFile> {
    folder.files().filter(move |file| keep(file.path())).map(|file| SourceFile {
        name: file.path().display().to_string(),
        text: String::from_utf8_lossy(file.contents()),
    })
}

pub(super) fn find_version(game: &str, version: &str) -> Result<&'static Builtin, SchemaError> {
    let of_game = || builtins().iter().filter(|it| it.game == game);
    of_game().find(|it| it.manifest.versions.iter().any(|known| known.eq_ignore_ascii_case(version))).ok_or_else(|| {
        let known: Vec<&str> = of_game().flat_map(|it| &it.manifest.versions).map(String::as_str).collect();
        SchemaError::UnknownProtocol(match known[..] {
            [] => format!("{game} has no versions; write just `{game}`"),
            [first, _, _, _, _, .., last] => {
                format!("{game} has no version `{version}`; its versions go from {first} to {last}")
            }
            _ => format!("{game} has no version `{version}`; its versions are {}", known.join(", ")),
        })
    })
}
