//! Compiles a user's `.proto` files and restates them in the schema language, so that one engine reads every packet.

use std::collections::BTreeSet;
use std::fmt::Write;
use std::path::{Path, PathBuf};

use protox::file::{ChainFileResolver, File, FileResolver, GoogleFileResolver, IncludeFileResolver};
use protox::prost_reflect::{Cardinality, DescriptorPool, FieldDescriptor, Kind, MessageDescriptor};

use crate::schema::manifest::Protobuf;
use crate::schema::{SourceFile, did_you_mean, text_file};
use crate::{Protocol, SchemaError, Side};

impl Protocol {
    /// Loads `game`, `game@version`, or the path of a `protocol.toml` or its folder.
    pub fn load(name: &str) -> Result<Protocol, SchemaError> {
        Protocol::load_with(name, translate)
    }
}

/// protox's own resolver takes a byte order mark for a token.
struct Folder(PathBuf);

impl FileResolver for Folder {
    fn resolve_path(&self, path: &Path) -> Option<String> {
        IncludeFileResolver::new(self.0.clone()).resolve_path(path)
    }

    fn open_file(&self, name: &str) -> Result<File, protox::Error> {
        match text_file::read(&self.0.join(name)) {
            Ok(text) => File::from_source(name, &text),
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => Err(protox::Error::file_not_found(name)),
            Err(error) => Err(protox::Error::new(format!("cannot read {name}: {error}"))),
        }
    }
}

fn translate(settings: &Protobuf, manifest: &Path) -> Result<SourceFile, SchemaError> {
    let invalid = |message| SchemaError::Manifest { file: manifest.display().to_string(), message };
    if settings.files.is_empty() {
        return Err(invalid("`protobuf.files` must name a .proto file".into()));
    }
    let mut resolver = ChainFileResolver::new();
    for folder in ["."].into_iter().chain(settings.include.iter().map(String::as_str)) {
        resolver.add(Folder(manifest.with_file_name("").join(folder)));
    }
    resolver.add(GoogleFileResolver::new());
    let compile = || {
        let mut compiler = protox::Compiler::with_file_resolver(resolver);
        Ok(compiler.open_files(&settings.files)?.descriptor_pool())
    };
    // Only the debug form has the file and line.
    let pool = compile().map_err(|error: protox::Error| invalid(format!("{error:?}")))?;
    let text = Translator::new(&pool, settings).and_then(|it| it.write(settings)).map_err(invalid)?;
    Ok(SourceFile { name: format!("{}, restated", settings.files.join(" and ")), text: text.into() })
}

struct Translator<'a> {
    pool: &'a DescriptorPool,
    /// The names, without their package, that several types have.
    ambiguous: BTreeSet<String>,
    secrets: Vec<FieldDescriptor>,
}

fn without_package<'a>(full_name: &'a str, package: &str) -> &'a str {
    full_name[package.len()..].trim_start_matches('.')
}

/// An option that the file sets.
fn flag(field: &FieldDescriptor, name: &str) -> Option<bool> {
    Some(field.options()).filter(|it| it.has_field_by_name(name))?.get_field_by_name(name)?.as_bool()
}

impl<'a> Translator<'a> {
    fn new(pool: &'a DescriptorPool, settings: &Protobuf) -> Result<Self, String> {
        let mut translator = Translator { pool, ambiguous: BTreeSet::new(), secrets: Vec::new() };
        let kinds = pool.all_messages().map(Kind::Message).chain(pool.all_enums().map(Kind::Enum));
        let mut seen = BTreeSet::new();
        let ambiguous = kinds.map(|kind| translator.name(&kind)).filter(|name| !seen.insert(name.clone())).collect();
        translator.ambiguous = ambiguous;
        for path in &settings.secret {
            let (message, field) = path.rsplit_once('.').ok_or("write each of `protobuf.secret` as `Message.field`")?;
            let message = translator.message(message)?;
            let fields: Vec<_> = message.fields().collect();
            let hint = did_you_mean(field, fields.iter().map(FieldDescriptor::name));
            let missing = format!("`{}` has no field `{field}`{hint}", message.name());
            translator.secrets.push(message.get_field_by_name(field).ok_or(missing)?);
        }
        Ok(translator)
    }

    fn name(&self, kind: &Kind) -> String {
        let (full_name, package) = match kind {
            Kind::Message(it) => (it.full_name(), it.package_name()),
            Kind::Enum(it) => (it.full_name(), it.package_name()),
            scalar => return format!("{scalar:?}"),
        };
        let short = without_package(full_name, package);
        if self.ambiguous.contains(short) || package == "google.protobuf" { full_name } else { short }.into()
    }

    fn message(&self, name: &str) -> Result<MessageDescriptor, String> {
        let known: Vec<_> = self.pool.all_messages().map(|it| (self.name(&Kind::Message(it.clone())), it)).collect();
        let found = known.iter().find(|it| it.0 == name || it.1.full_name() == name).map(|it| it.1.clone());
        found
            .ok_or_else(|| format!("there is no message `{name}`{}", did_you_mean(name, known.iter().map(|it| &*it.0))))
    }

    fn field(&self, field: &FieldDescriptor, name: &str) -> String {
        // `is_packed` misses the option, which the compiler interprets only after the pool is built.
        let is_packed = flag(field, "packed").unwrap_or(field.is_packed());
        let label = match field.cardinality() {
            Cardinality::Repeated
                if is_packed || matches!(field.kind(), Kind::Message(_) | Kind::String | Kind::Bytes) =>
            {
                "repeated"
            }
            Cardinality::Repeated => "expanded",
            Cardinality::Required => "required",
            // A key or value that is zero is sent, and one that was not sent is zero.
            _ if field.parent_message().is_map_entry() && field.kind().as_message().is_none() => "required",
            _ if let Some(oneof) = field.containing_oneof().filter(|it| !it.is_synthetic()) => {
                &format!("oneof({})", oneof.name())
            }
            Cardinality::Optional if field.supports_presence() => "optional",
            Cardinality::Optional => "",
        };
        self.labelled(field, name, label)
    }

    fn labelled(&self, field: &FieldDescriptor, name: &str, label: &str) -> String {
        let secret =
            if flag(field, "debug_redact") == Some(true) || self.secrets.contains(field) { "secret " } else { "" };
        format!("{} {secret}{name}: {label} \"{}\", ", field.number(), self.name(&field.kind()))
    }

    fn write(&self, settings: &Protobuf) -> Result<String, String> {
        let mut text = String::new();
        for it in self.pool.all_enums() {
            let labels: String = it.values().map(|value| format!("{} = {}, ", value.name(), value.number())).collect();
            let _ = writeln!(text, "type \"{}\" = enum i32 {{ {labels}}}", self.name(&Kind::Enum(it)));
        }
        for it in self.pool.all_messages() {
            // A group is kept among the unknown fields.
            let fields: String = it.fields().filter(|it| !it.is_group()).map(|it| self.field(&it, it.name())).collect();
            let _ = writeln!(text, "struct \"{}\" {{ ..protobuf {{ {fields}}} }}", self.name(&Kind::Message(it)));
        }
        for (side, name) in Side::BOTH.into_iter().zip([&settings.client_envelope, &settings.server_envelope]) {
            if let Some(name) = name {
                self.envelope(side, &self.message(name)?, &mut text)?;
            }
        }
        Ok(text)
    }

    /// A packet for each member of the `oneof`, with the envelope's other fields beside the member's own.
    fn envelope(&self, side: Side, envelope: &MessageDescriptor, text: &mut String) -> Result<(), String> {
        let oneofs = envelope.oneofs().filter(|it| !it.is_synthetic());
        let oneof = oneofs.max_by_key(|it| it.fields().len()).ok_or(format!("`{}` has no oneof", envelope.name()))?;
        let beside: Vec<_> =
            envelope.fields().filter(|it| it.containing_oneof().as_ref() != Some(&oneof) && !it.is_group()).collect();
        for member in oneof.fields() {
            let kind = member.kind();
            let mut fields = match kind {
                Kind::Message(_) => format!("{} ..\"{}\", ", member.number(), self.name(&kind)),
                _ => self.labelled(&member, member.name(), "required"),
            };
            for field in &beside {
                let is_taken = kind.as_message().is_some_and(|it| it.get_field_by_name(field.name()).is_some());
                fields += &self.field(field, &format!("{}{}", if is_taken { "envelope_" } else { "" }, field.name()));
            }
            let _ =
                writeln!(text, "{side} packet {} = {} {{ ..protobuf {{ {fields}}} }}", member.name(), member.number());
        }
        Ok(())
    }
}
