//! The login and configuration states. Cookies, resource packs and transfers also come during play.

use bot_packets::Value;

use crate::games::minecraft::release::*;

bot_packets::packets! {
    client Handshake<'a> = "set_protocol" {
        version: i32 = "protocolVersion",
        host: &'a str = "serverHost",
        port: u16 = "serverPort",
        intent: u8 = "nextState",
    }
    client LoginStart<'a> = "login_start" { username: &'a str, uuid: &'a str = "playerUUID" [since(V1_19_1)] }
    server Kick = "disconnect" & "kick_disconnect" { reason: Value }

    server EncryptionRequest = "encryption_begin" {
        server_id: &str = "serverId",
        public_key: &[u8] = "publicKey",
        challenge: &[u8] = "verifyToken",
        should_authenticate: Option<bool> = "shouldAuthenticate" [since(V1_20_5)],
    }
    client EncryptionResponse<'a> = "encryption_begin" {
        secret: &'a [u8] = "sharedSecret",
        challenge: &'a [u8] = "verifyToken" [except(V1_19, V1_19_1)],
        has_challenge: bool = "hasVerifyToken" [since(V1_19), before(V1_19_3)],
        proof: Proof<'a> = "crypto" [since(V1_19), before(V1_19_3)],
    }
    /// 1.19 to 1.19.2 take a signature instead, but only from a client that has shown a chat key.
    part Proof<'a> [zero("salt", "messageSignature")] { challenge: &'a [u8] = "verifyToken" }

    server PluginRequest = "login_plugin_request" [since(V1_13)] { id: Value = "messageId" }
    /// Without data, it says that the channel is unknown.
    client PluginResponse<'a> = "login_plugin_response" [since(V1_13)] { id: Value<'a> = "messageId" }

    server LoginSuccess = "success" { username: &str }
    client LoginAcknowledged = "login_acknowledged" [since(V1_20_2)] {}

    client ClientSettings<'a> = "settings" [
        zero("chatFlags", "disableTextFiltering", "enableTextFiltering", "enableServerListing", "particleStatus"),
    ] {
        locale: &'a str,
        view_distance: i8 = "viewDistance",
        chat_colors: bool = "chatColors",
        skin_parts: u8 = "skinParts",
        main_hand: u8 = "mainHand" [since(V1_9)],
    }

    client PluginMessage<'a> = "custom_payload" { channel: &'a str, data: &'a [u8] }

    server KnownPacksRequest = "select_known_packs" [since(V1_20_5)] {}
    client NoKnownPacks = "select_known_packs" [since(V1_20_5), zero("packs")] {}
    server CodeOfConduct = "code_of_conduct" [since(V1_21_9)] {}
    client AcceptCodeOfConduct = "accept_code_of_conduct" [since(V1_21_9)] {}
    server ConfigurationFinished = "finish_configuration" [since(V1_20_2)] {}
    client FinishConfiguration = "finish_configuration" [since(V1_20_2)] {}
    server StartConfiguration = "start_configuration" [since(V1_20_2)] {}
    client ConfigurationAcknowledged = "configuration_acknowledged" [since(V1_20_2)] {}

    server ResourcePack = "add_resource_pack" | "resource_pack_send" { uuid: Value [since(V1_20_3)], hash: &str }
    client ResourcePackStatus<'a> = "resource_pack_receive" {
        uuid: Value<'a> [since(V1_20_3)],
        hash: &'a str [before(V1_10)],
        result: u8,
    }

    server StoreCookie = "store_cookie" [since(V1_20_5)] { key: &str, value: &[u8] }
    server CookieRequest = "cookie_request" [since(V1_20_5)] { key: &str = "cookie" }
    client CookieResponse<'a> = "cookie_response" [since(V1_20_5)] { key: &'a str, value: Option<&'a [u8]> }
    server Transfer = "transfer" [since(V1_20_5)] { host: &str, port: i64 }
}
