//! What `require` gives besides a script's own files. The values come from Python, Node, and the zstd and lz4 programs.

use bot_core::{Role, Script};

use crate::support::scene::Stage;

const REQUIRES: &str = "local crypto, compress = require 'sockbot.crypto', require 'sockbot.compress'
    local schema, hex, unhex = require 'sockbot.schema', crypto.hex, crypto.unhex";

fn printed(code: &str) -> String {
    let scene = Stage::new("dofus", "").play(&format!("{REQUIRES} {code}"));
    assert_eq!(scene.failure(), "", "{code}");
    scene.printed().join("\n")
}

#[track_caller]
fn assert_refused(code: &str, message: &str) {
    let failure = Stage::new("dofus", "").play(&format!("{REQUIRES}\n{code}")).failure();
    assert!(failure.starts_with("script: test.lua:3: ") && failure.contains(message), "{failure}");
    assert!(!failure.contains('\n'), "{failure}");
}

#[test]
fn a_standard_library_is_the_sandboxs_own_and_a_file_of_its_name_comes_first() {
    let names = "{ 'coroutine', 'math', 'os', 'string', 'table', 'utf8' }";
    assert_eq!(printed(&format!("for _, it in ipairs {names} do assert(require(it) == _G[it]) end print 'ok'")), "ok");
    let failure = |code| Stage::new("dofus", "").play(code).failure();
    assert!(failure("require 'io'").contains("cannot require `io`"));
    assert!(failure("require 'sockbot.cripto'").contains("did you mean `sockbot.crypto`"));

    let source = "return function() print(require 'math') end";
    let script = Script::with_modules("test.lua", source, |_| Ok("return 'mine'".into())).unwrap();
    assert_eq!(Stage::new("dofus", "").cast(Role::lua(script)).printed(), ["mine"]);
}

#[test]
fn hashes_and_text_forms() {
    for (name, starts) in [
        ("md5", "900150983cd24fb0\td2fe98063f876b03"),
        ("sha1", "a9993e364706816a\t4fd0b215276ef12f"),
        ("sha256", "ba7816bf8f01cfea\t9c196e32dc0175f8"),
        ("sha384", "cb00753f45a35e8b\t30ddb9c8f347cffb"),
        ("sha512", "ddaf35a193617aba\t3926a207c8c42b0c"),
    ] {
        let both = format!(
            "hex(crypto.hash('{name}', 'abc')):sub(1, 16), hex(crypto.hmac('{name}', 'key', 'abc')):sub(1, 16)"
        );
        assert_eq!(printed(&format!("print({both})")), starts);
    }
    assert_eq!(
        printed("print(crypto.crc32 'abc', crypto.base64 '\\251\\255', crypto.base64('\\251\\255', 'url'))"),
        "891568578\t+/8=\t-_8"
    );
    assert_eq!(printed("print(hex(crypto.unbase64 '+/8'), hex(crypto.unbase64('-_8=', 'url')))"), "fbff\tfbff");
    assert_eq!(printed("print(#crypto.random(16), crypto.random(16) == crypto.random(16))"), "16\tfalse");
    assert_refused("crypto.hash('sha265', '')", "there is no hash `sha265`");
    assert_refused("crypto.hash('md5')", "argument #2");
    assert_refused("unhex 'abc'", "not hexadecimal");
    assert_refused("crypto.random(1 << 40)", "at most");
}

#[test]
fn aes_in_each_mode() {
    for (mode, key, iv, signed, sealed) in [
        ("cbc", 16, 16, "nil", "7d990c33a4074d087bd3407f7bf8dc4e6be07be9ce7913e4cde2cdd00e04d712"),
        ("ctr", 24, 16, "nil", "aa244bf58e9f148cab0f886af8533cc4"),
        ("gcm", 32, 12, "'head'", "a9ed8000579dcf24992d951de8390b4927a14e25f13dd5932db2141f9b7e7004"),
        ("ecb", 16, 0, "nil", "0d5743ae7dc78c08f057c4598ce32a53"),
    ] {
        let start = format!("'aes-{mode}', ('k'):rep({key}), ('i'):rep({iv})");
        assert_eq!(printed(&format!("print(hex(crypto.encrypt({start}, 'sixteen bytes...', {signed})))")), sealed);
        assert_eq!(printed(&format!("print(crypto.decrypt({start}, unhex '{sealed}', {signed}))")), "sixteen bytes...");
    }
    assert_refused("crypto.decrypt('aes-gcm', ('k'):rep(16), ('i'):rep(12), ('x'):rep(20))", "the tag does not match");
    assert_refused("crypto.decrypt('aes-cbc', ('k'):rep(16), ('i'):rep(16), 'x')", "the padding is wrong");
    assert_refused("crypto.encrypt('aes-cbc', 'short', ('i'):rep(16), '')", "not 5");
    assert_refused("crypto.encrypt('aes-ctr', ('k'):rep(16), nil, '')", "IV has 16 bytes, not 0");
    assert_refused("crypto.encrypt('aes-ecb', ('k'):rep(16), nil, 'x')", "whole blocks");
}

#[test]
fn large_numbers_of_unlike_lengths() {
    let numbers = "local a = unhex '1fd5863c3eb0469ec21a937a76f3432ffd73d97e447606b683ecf6f6e4a7ae225bfaff1eaaf8b0a1'
        local b, prime = unhex '000014a536b7f4f2ee2c87c895c99147dd9dd0b1', '\\127' .. ('\\255'):rep(30) .. '\\237'";
    for (call, result) in [
        ("modpow(a, b, prime)", "4f27b14074fd30c111aa5a13f57d0db01ae93174d8591a8e08bc6e4077a9fe24"),
        ("modmul(a, b, prime)", "598eb9f4ebe28d974a422a3566ae4b6fd4475ed4f9bc16644ec4e7fa55303683"),
        ("modadd(a, b, prime)", "421a937a76f3432ffd73d97e44761b5bbaa4ebe9d2d435efab767d57d6c0fcd9"),
        ("modsub(b, a, prime)", "3de56c85890cbcd0028c2681bb8a0deeb2cafdfc0984d9a1801ca537e47aa476"),
        ("modpow(2, 8, prime)", "0100"),
        ("modpow(a, '', prime)", "01"),
        ("modpow(a, b, 1)", ""),
        ("modmul(3, 4, 10)", "02"),
    ] {
        assert_eq!(printed(&format!("{numbers} print(hex(crypto.{call}))")), result, "{call}");
    }
    assert_refused("crypto.modpow(2, 2, '\\0')", "cannot be zero");
    assert_refused("crypto.modpow(2, 2, 10)", "odd modulus");
    assert_refused("crypto.modpow(2, ('x'):rep(1025), 7)", "over the limit of 1024");
    assert_refused("crypto.modadd(-1, 2, 7)", "an integer from 0");
}

#[test]
fn each_format_is_read_written_and_bounded() {
    for (format, stream) in [
        ("zlib", "789c4b4c4a4e24170100bcbe16f9"),
        ("gzip", "1f8b08000000000002034b4c4a4e241701002dfa91e13c000000"),
        ("deflate", "4b4c4a4e24170100"),
        ("zstd", "28b52ffd04584d0000186162630100f67443384b202f"),
        ("lz4", "04224d186440a70d0000003f6162630300215062636162630000000099b30381"),
        ("lz4-block", "3f616263030021506263616263"),
    ] {
        let more = if format == "lz4-block" { "" } else { "next" };
        let read = format!("print(compress.decompress('{format}', unhex '{stream}' .. '{more}', 60))");
        assert_eq!(printed(&read), format!("{}\t{}", "abc".repeat(20), stream.len() / 2), "{format}");
        let written = format!("local small = compress.compress('{format}', ('abc'):rep(9999))");
        let again =
            format!("{written} print(#small < 999, compress.decompress('{format}', small) == ('abc'):rep(9999))");
        assert_eq!(printed(&again), "true\ttrue", "{format}");
        assert_refused(&format!("compress.decompress('{format}', unhex '{stream}', 59)"), "the limit of 59 bytes");
        assert_refused(&format!("compress.decompress('{format}', unhex('{stream}'):sub(1, -7))"), "cannot decompress");
    }
}

#[test]
fn a_zstd_stream_with_a_wrong_checksum_or_a_huge_window_is_refused() {
    assert_refused("compress.decompress('zstd', unhex '28b52ffd04584d0000186162630100f67443384b2000')", "checksum");
    assert_refused("compress.decompress('zstd', unhex '28b52ffd04884d0000186162630100f67443384b202f')", "window");
}

#[test]
fn layouts_are_read_and_written_outside_frames() {
    let ping = "local it = schema.decode('client BasicPingMessage', '\\1more') print(it.quiet, it._tail)";
    assert_eq!(printed(ping), "true\tmore");
    let place = "local bytes = schema.encode('MapCoordinates', { worldX = 1, worldY = -2 })";
    assert_eq!(
        printed(&format!("{place} print(hex(bytes), schema.decode('MapCoordinates', bytes).worldY)")),
        "0001fffe\t-2"
    );
    assert_refused("schema.decode('MapCoordinates', '\\0')", "worldX");
    assert_refused("schema.encode('MapCoordinates', { worldX = 1 })", "worldY");
    assert_refused("schema.encode('MapCoordinates', setmetatable({}, {}))", "metatable");
    assert_refused("schema.decode('MapCordinates', '')", "did you mean `MapCoordinates`");
}
