//! Chat. A text component is JSON before 1.20.3 and NBT from then on, so it is read as a plain value.

use bot_packets::Value;

use crate::games::minecraft::release::*;

bot_packets::packets! {
    server LegacyChat = "chat" [before(V1_19)] { content: Value = "message", place: i64 = "position" }
    server SystemChat = "system_chat" [since(V1_19)] {
        content: Value,
        place: Option<i64> = "type" [before(V1_19_1)],
        is_action_bar: Option<bool> = "isActionBar" [since(V1_19_1)],
    }
    server ProfilelessChat = "profileless_chat" [since(V1_19_3)] {
        content: Value = "message",
        sender: Value = "name",
        chat_type: Value = "type",
    }
    server PlayerChat = "player_chat" [since(V1_19)] {
        sender: Value = "networkName" | "senderName",
        sender_uuid: &str = "senderUuid",
        chat_type: Value = "type",
        /// What the server has made of the line, if anything.
        decorated: Value = "unsignedChatContent",
        signed_content: Value = "signedChatContent" [before(V1_19_1)],
        plain_text: Option<&str> = "plainMessage" [since(V1_19_1)],
        signature: Option<&[u8]>,
    }

    /// A checksum of zero tells the server not to compare.
    client ChatLine<'a> = "chat_message" | "chat" [zero("signature", "signedPreview")] {
        text: &'a str = "message",
        timestamp: i64 [since(V1_19)],
        salt: i64 [since(V1_19)],
        signature: Option<&'a [u8]> [since(V1_19)],
        seen: Vec<SeenMessage<'a>> = "previousMessages" [since(V1_19_1), before(V1_19_3)],
        seen_count: u32 = "offset" [since(V1_19_3)],
        acknowledged: &'a [u8] [since(V1_19_3)],
        checksum: u8 [since(V1_21_5)],
    }
    /// From 1.20.5 it has only the text, and a signed command has a packet of its own.
    client ChatCommand<'a> = "chat_command" [since(V1_19), zero("signedPreview")] {
        text: &'a str = "command",
        timestamp: i64 [before(V1_20_5)],
        salt: i64 [before(V1_20_5)],
        signatures: Vec<ArgumentSignature<'a>> = "argumentSignatures" [before(V1_20_5)],
        seen: Vec<SeenMessage<'a>> = "previousMessages" [since(V1_19_1), before(V1_19_3)],
        seen_count: u32 = "messageCount" [since(V1_19_3), before(V1_20_5)],
        acknowledged: &'a [u8] [since(V1_19_3), before(V1_20_5)],
    }
    part ArgumentSignature<'a> { name: &'a str = "argumentName", signature: &'a [u8] }
    client Acknowledgement<'a> = "message_acknowledgement" [since(V1_19_1)] {
        seen: Vec<SeenMessage<'a>> = "previousMessages" [before(V1_19_3)],
        seen_count: u32 = "count" [since(V1_19_3)],
    }
    part SeenMessage<'a> { sender: &'a str = "messageSender", signature: &'a [u8] = "messageSignature" }

    watched ScriptSpoke = "chat" | "chat_message" | "chat_command" | "chat_command_signed" {}
}
