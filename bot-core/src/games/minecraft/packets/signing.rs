//! What only a bot that signs its chat reads or sends.

use bot_packets::Value;
use bot_packets::bind::List;

use super::chat::ArgumentSignature;
use crate::games::minecraft::release::*;

bot_packets::packets! {
    server GrantedProfile = "success" { uuid: &str }
    server ServerJoined = "login" { is_online: Option<bool> = "onlineMode" [since(V26_2)] }
    server StatusChange = "entity_status" { status: i64 = "entityStatus" }

    server DeclaredCommands = "declare_commands" [since(V1_19_3)] { nodes: List<CommandNode>, root: i64 = "rootIndex" }
    record CommandNode {
        children: List<i64>,
        redirect: Option<i64> = "redirectNode",
        /// The root has none.
        details: Option<NodeDetails> = "extraNodeData",
    }
    /// A literal has only a name.
    record NodeDetails { name: &str, parser: Value, properties: Value }

    client ChatSessionUpdate<'a> = "chat_session_update" [since(V1_19_3)] {
        session: &'a str = "sessionUUID",
        expires_at: i64 = "expireTime",
        public_key: &'a [u8] = "publicKey",
        mojang_signature: &'a [u8] = "signature",
    }
    client SignedCommand<'a> = "chat_command_signed" [since(V1_20_5)] {
        text: &'a str = "command",
        timestamp: i64,
        salt: i64,
        signatures: Vec<ArgumentSignature<'a>> = "argumentSignatures",
        seen_count: u32 = "messageCount",
        acknowledged: &'a [u8],
        checksum: u8 [since(V1_21_5)],
    }
}
