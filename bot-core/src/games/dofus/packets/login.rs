//! The packets from the login server's greeting to the choice of a character.

use bot_packets::bind::{Either, List, Whole};

bot_packets::packets! {
    // The login server

    server Hello = "HelloConnectMessage" { salt: &str, key: List<i64> }
    client Identify<'a> = "IdentificationMessage" [zero("serverId", "sessionOptionalSalt", "failedAttempts")] {
        version: StatedVersion,
        lang: &'a str,
        /// Only clients before 2.9 have it.
        login: &'a str [optional],
        credentials: &'a [u8],
    }
    part StatedVersion [zero("patch", "buildType")] {
        major: u8,
        minor: u8,
        release: u8 = "release" | "code",
        revision: i32 = "revision" | "build",
        install: u8 [optional],
        technology: u8 [optional],
    }
    server Queued = "LoginQueueStatusMessage" & "QueueStatusMessage" { position: i64 }
    server Identified = "IdentificationSuccessMessage" [descendants] {}
    server IdentityRefused = "IdentificationFailedMessage" [descendants] {
        reason: i64,
        required_version: Option<RequiredVersion> = "requiredVersion",
        ban_end: Option<Whole> = "banEndDate",
    }
    record RequiredVersion { major: i64, minor: i64, release: i64 = "release" | "code" }
    server AlreadyConnected = "AlreadyConnectedMessage" {}

    server NicknameWanted = "NicknameRegistrationMessage" {}
    client ChooseNickname<'a> = "NicknameChoiceRequestMessage" { nickname: &'a str }
    server NicknameRefused = "NicknameRefusedMessage" { reason: i64 }

    record GameServer {
        id: i64,
        status: i64,
        is_selectable: bool = "isSelectable",
        characters: i64 = "charactersCount",
    }
    server ServerList = "ServersListMessage" { servers: List<GameServer> }
    server ServerChanged = "ServerStatusUpdateMessage" { server: GameServer }
    client SelectServer = "ServerSelectionMessage" { server: i64 = "serverId" }
    server ServerRefused = "SelectedServerRefusedMessage" {
        server: i64 = "serverId",
        error: i64,
        status: i64 = "serverStatus",
    }
    server Ticket = "SelectedServerDataMessage" [descendants] {
        address: &str,
        ports: Either<i64, List<i64>> = "ports" | "port",
        ticket: Either<&str, List<i64>>,
    }

    // The game server

    server GameHello = "HelloGameMessage" {}
    client ShowTicket<'a> = "AuthenticationTicketMessage" { lang: &'a str, ticket: &'a str }
    server TicketAccepted = "AuthenticationTicketAcceptedMessage" {}
    server TicketRefused = "AuthenticationTicketRefusedMessage" {}

    record Character { id: Whole, name: &str, level: i64 }
    client ListCharacters = "CharactersListRequestMessage" {}
    server CharacterList = "CharactersListMessage" [descendants] { characters: List<Character> }
    server ListingFailed = "CharactersListErrorMessage" {}
    client CreateCharacter<'a> = "CharacterCreationRequestMessage" {
        name: &'a str,
        breed: u8,
        is_female: bool = "sex",
        colors: Vec<i32>,
        head: u16 = "cosmeticId" [optional],
    }
    server CreationResult = "CharacterCreationResultMessage" { result: i64, reason: Option<i64> [versions("2.68")] }
    client SelectCharacter = "CharacterSelectionMessage" { id: i64 }
    server CharacterImposed = "CharacterSelectedForceMessage" {}
    client AcceptCharacter = "CharacterSelectedForceReadyMessage" {}
    server CharacterRefused = "CharacterSelectedErrorMessage" [descendants] {}
    server CharacterSelected = "CharacterSelectedSuccessMessage" { character: Character = "infos" }
    client EnterGame = "GameContextCreateRequestMessage" {}
}

/// What an overlay must add for the `clear_message` scheme.
pub mod clear_message {
    bot_packets::packets! {
        client IdentifyInClear<'a> = "ClearIdentificationMessage" [zero("autoconnect", "serverId")] {
            lang: &'a str [optional],
            username: &'a str,
            password: &'a str,
        }
    }
}

/// What an overlay must add for the `rsa_password` scheme, whose block does not hold the login.
pub mod rsa_password {
    bot_packets::packets! {
        watched WithLogin = "IdentificationMessage" [keep("login")] {}
    }
}
