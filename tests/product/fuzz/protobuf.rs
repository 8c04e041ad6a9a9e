//! Protobuf messages, against prost's reading of them.

use std::sync::LazyLock;

use bot_packets::{Codec, Protocol, Tape};
use protox::prost_reflect::{DynamicMessage, MessageDescriptor, Value};

use super::Target;
use super::packets::{check_body, encoded};

pub const PROTOBUF: Target = Target { name: "protobuf", seeds, check };

const FOLDER: &str = "tests/product/fuzz/every_field";

/// The same for two values that mean the same.
fn meaning(value: &Value) -> String {
    match value {
        Value::Message(it) => {
            let fields: Vec<_> = it.fields().map(|(field, value)| (field.number(), meaning(value))).collect();
            let mut unknown: Vec<_> = it.unknown_fields().collect();
            unknown.sort_by_key(|field| field.number());
            format!("{{{} {unknown:?}}}", fields.iter().map(|it| format!("{}: {} ", it.0, it.1)).collect::<String>())
        }
        Value::List(items) => items.iter().map(meaning).collect(),
        scalar => format!("{scalar:?}"),
    }
}

fn prost_reads(body: &[u8]) -> Option<String> {
    static EVERY: LazyLock<MessageDescriptor> = LazyLock::new(|| {
        let pool = protox::Compiler::new([FOLDER]).unwrap().open_file("every.proto").unwrap().descriptor_pool();
        pool.get_message_by_name("Every").unwrap()
    });
    Some(meaning(&Value::Message(DynamicMessage::decode(EVERY.clone(), body).ok()?)))
}

fn check(body: &[u8]) -> Option<()> {
    static PROTOCOL: LazyLock<Protocol> = LazyLock::new(|| Protocol::load(FOLDER).unwrap());
    let (codec, def, mut tape) = (Codec::new(&PROTOCOL.schema), &PROTOCOL.schema.packets()[0], Tape::default());
    check_body(codec, def, body);
    let theirs = prost_reads(body)?;
    let ours = codec.decode(def, body, &mut tape).expect("prost reads it");
    assert_eq!(prost_reads(&encoded(codec, def, &ours.fields).unwrap()), Some(theirs));
    Some(())
}

fn seeds() -> Vec<Vec<u8>> {
    let bodies = [
        "08ffffffffffffffffff01 109601 1803 2004 2801 3001 3a02c3a9",
        "4204 0801 4807 5202 1001",
        "5a0100 6203 038e02 6a00 6a02 0801 7001",
        "7d00000000 8101 0102030405060708 8d01 0000c03f 9201 08 000000000000f83f",
        "f80105 fb01 0801 fc01",
    ];
    bodies.map(|body| hex::decode(body.replace(' ', "")).unwrap()).into()
}
