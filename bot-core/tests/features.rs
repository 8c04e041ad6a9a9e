//! What needs a cargo feature is refused by its name if that is off. CI runs this with all of them and with none.

use bot_core::{Setup, Target, Vars, load_protocol};

/// Empty if the protocol can be played.
fn refusal(protocol: &str) -> String {
    let setup = || Setup::new(load_protocol(protocol)?, Target::parse("127.0.0.1:1", None)?, &Vars::new());
    setup().err().map(|error| error.to_string()).unwrap_or_default()
}

fn assert_needs(refusal: &str, feature: &str, is_on: bool) {
    assert_eq!(refusal.contains(&format!("cargo feature `{feature}`")), !is_on, "{feature}: {refusal}");
}

#[test]
fn a_game_needs_its_feature() {
    assert_needs(&refusal("dofus"), "dofus", cfg!(feature = "dofus"));
    assert_needs(&refusal("lineage"), "lineage", cfg!(feature = "lineage"));
    assert_needs(&refusal("minecraft"), "minecraft", cfg!(feature = "minecraft"));
    assert_needs(&refusal("mir2"), "mir2", cfg!(feature = "mir2"));
}

#[test]
fn a_protocol_of_ones_own_needs_only_what_it_uses() {
    let refusal_with = |manifest: &str| {
        let folder = tempfile::tempdir().unwrap();
        let write = |name, text: &str| std::fs::write(folder.path().join(name), text).unwrap();
        write("protocol.toml", &format!("framing = {{ id = 'u8', length = 'u8' }}\n{manifest}"));
        write("packets.wire", "server packet Hello = 1 {}");
        write("a.lua", "return {}");
        refusal(folder.path().to_str().unwrap())
    };
    assert_eq!(refusal_with(""), "");
    assert_needs(&refusal_with("session = 'a.lua'"), "lua", cfg!(feature = "lua"));
    assert_needs(&refusal_with("tls = {}"), "tls", cfg!(feature = "tls"));
}
