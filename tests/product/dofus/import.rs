//! `sockbot import` on classes in the manner of a decompiled client.

use std::fmt::Display;

use serde_json::json;

use crate::support::captures;
use crate::support::program::Workspace;

/// `head` is a class's name and parent. One whose name does not end in `Message` is a type.
fn class(workspace: &Workspace, head: &str, id: impl Display, members: &str, writes: &str) {
    let name = head.split(' ').next().unwrap();
    let kind = if name.ends_with("Message") { "Message" } else { "Type" };
    let text = format!(
        "\u{feff}package game {{\r\n public class {head} {{ // a class }}\r\n public static const protocolId:uint = {id};
        {members} public function get{kind}Id() : uint {{ return {id}; }}
        public function serializeAs_{name}(out:IDataOutput) : void {{ {writes} }} }} }}"
    );
    workspace.write(&format!("client/game/{name}.as"), &text);
}

fn pond(workspace: &Workspace) {
    let size = "if (this.size < 0) { throw new Error(\"out; } (\" + this.size + \")\"); } out.writeByte(this.size);";
    let reading = "public var size:uint = 0; function read(input:IDataInput) { this.size = input.readUnsignedByte(); }";
    class(workspace, "Fish extends Object", 7001, reading, size);
    class(workspace, "Pike extends Fish", 7002, "", "super.serializeAs_Fish(out); out.writeUTF(this.name);");
    let writes = "var box:uint = 0; box = BooleanByteWrapper.setFlag(box, 0, this.deep);
        box = BooleanByteWrapper.setFlag(box,1,this.frozen); out.writeByte(box);
        out.writeShort(this.fish.length); var i:* = 0;
        while (i < this.fish.length) {
            out.writeShort((this.fish[i] as Fish).getTypeId()); (this.fish[i] as Fish).serialize(out); i++;
        };
        for (var j:uint = 0; j < 2; j++) { out.writeVarShort(this.banks[j]); }
        if (this.king == null) { out.writeByte(0); } else { out.writeByte(1); this.king.serializeAs_Fish(out); }";
    let members = "[Transient] public var fish:Vector.<Fish>; public var banks:Vector.<uint>; public var king:Fish;";
    class(workspace, "PondMessage extends NetworkMessage", 7003, members, writes);
}

#[test]
fn classes_become_definitions_that_encode_as_the_classes_would() {
    let workspace = Workspace::new();
    pond(&workspace);
    let run = workspace.run("import client --out pond").expect(0);
    assert!(run.stdout.contains("Read 3 classes and left out 0"), "{run:?}");
    let fish = json!([{"_type": "Pike", "size": 200, "name": "a"}]);
    let fields = json!({"frozen": true, "fish": fish, "banks": [1, 40000], "king": {"size": 3}});
    let packet = json!({"conn": 1, "dir": "s2c", "name": "PondMessage", "fields": fields});
    let lines = captures::encode(workspace.path("pond").to_str().unwrap(), &[packet]);
    let wire = serde_json::to_value(&lines[0]).unwrap()["wire"].clone();
    assert_eq!(wire, "6d6d0f 02 0001 1b5a c8 000161 01 c0b802 0103".replace(' ', ""));
    workspace.run("check pond").expect(0);
}

#[test]
fn the_habits_of_other_decompilers_are_understood() {
    let workspace = Workspace::new();
    let writes = "if (this.a < 0) { throw new Error('a'); } else { out.writeInt(this.a);
        if (this.b < 0) { throw new Error('b'); } else { out.writeShort(this.b);
        out.writeShort(arguments.length); while (i < arguments.length) { out.writeUTF(arguments[i]); } return; } }";
    class(&workspace, "NetMessage", "0x1B5F", "", writes);
    workspace.run("import client --out pond").expect(0);
    let definitions = workspace.read("pond/client.wire");
    let expected = "NetMessage = 7007 {\n    a: i32,\n    b: i16,\n    arguments: [utf; u16],\n}";
    assert!(definitions.contains(expected), "{definitions}");
}

#[test]
fn a_class_that_cannot_be_read_is_named_with_those_that_need_it() {
    let workspace = Workspace::new();
    pond(&workspace);
    class(&workspace, "Eel", 7004, "", "if (this.isLong) { out.writeInt(this.length); }");
    class(&workspace, "EelMessage", 7005, "", "this.eel.serializeAs_Eel(out);");
    class(&workspace, "OddMessage", 7006, "", "out.writeObject(this.thing);");
    class(&workspace, "RayMessage", 7007, "", "if (this.isFlat) { return; } else { out.writeInt(this.depth); }");
    workspace.write("client/Cut.as", "package { public class Cut { public static const protocolId:uint = 7008;");
    let run = workspace.run("import client --out pond").expect(0);
    let warnings = [
        "warning: Cut is left out: it has no whole `serializeAs_` function",
        "warning: Eel is left out: this statement is not understood: out writeInt this length",
        "warning: EelMessage is left out: it needs Eel, which is missing or unreadable",
        "warning: OddMessage is left out: this statement is not understood: out writeObject this thing",
        "warning: RayMessage is left out: this statement is not understood: out writeInt this depth",
    ];
    assert_eq!(run.stderr.lines().collect::<Vec<_>>(), warnings);

    workspace.write("other/Window.as", "package { public class Window {} }");
    workspace.run("import other --out none").expect_error(2, "has no Dofus message or type that can be read");
}

#[test]
fn a_known_message_keeps_its_sender_and_secrets_and_its_new_fields_get_a_default() {
    let workspace = Workspace::new();
    let writes = "out.writeUTF(this.lang); out.writeUTF(this.ticket); out.writeInt(this.build);";
    class(&workspace, "AuthenticationTicketMessage extends NetworkMessage", 7001, "", writes);
    workspace.run("import client --out fork").expect(0);
    let expected = "client packet AuthenticationTicketMessage = 7001 {\n    lang: utf,\n    secret ticket: utf,\n    build: i32 = 0,\n}";
    assert!(workspace.read("fork/client.wire").contains(expected), "{}", workspace.read("fork/client.wire"));
    workspace.run("check fork").expect(0);
}

#[test]
fn a_whole_client_tells_the_senders_and_drops_what_it_lacks() {
    let workspace = Workspace::new();
    pond(&workspace);
    class(&workspace, "AngleMessage", 7004, "", "");
    let ticket = "out.writeUTF(this.address); out.writeShort(this.port);";
    class(&workspace, "SelectedServerDataMessage", 42, "", ticket);
    workspace.write("client/MessageReceiver.as", "public class MessageReceiver { types[7003] = PondMessage; }");
    workspace.run("import client --out pond").expect(0);
    let definitions = workspace.read("pond/client.wire");
    for line in ["server packet PondMessage", "client packet AngleMessage", "remove server packet BasicPongMessage"] {
        assert!(definitions.contains(line), "{line}");
    }
}
