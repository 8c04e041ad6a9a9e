//! Every packet and field that the session reads or sends.

use bot_packets::bind::List;

bot_packets::packets! {
    // The login

    server Key = "S_INITPACKET" {}
    client ClientVersion = "C_CLIENTVERSION" { code_page: u32 }
    server ServerVersion = "S_SERVERVERSION" { language: i64 }
    client LogIn<'a> = "C_LOGINPACKET" {
        account: &'a str,
        password: &'a str,
        tail: &'a [u8] = "unknown" [optional],
    }
    /// Where a version has this, it logs in, and the character list comes without news.
    client BeanfunLogIn<'a> = "C_BEANFUNLOGINPACKET" [versions("3.80c")] { account: &'a str, password: &'a str }
    server LoginResult = "S_LOGINRESULT" { code: i64 }
    server News = "S_COMMONNEWS" { text: &str }
    client DismissNews = "C_COMMONCLICK" [versions("3.0-us", "3.50c")] {}
    server CharacterCount = "S_CHARAMOUNT" { count: i64 }
    server ListedCharacter = "S_CHARLIST" { name: &str }
    client CreateCharacter<'a> = "C_NEWCHAR" {
        name: &'a str,
        class: u8,
        sex: u8,
        str: u8,
        dex: u8,
        con: u8,
        wis: u8,
        cha: u8,
        int: u8,
    }
    server CreationResult = "S_NEWCHARWRONG" { code: i64 }
    server CreatedCharacter = "S_NEWCHARPACK" { name: &str }
    client EnterWorld<'a> = "C_LOGINTOSERVER" { name: &'a str }
    server EntryBegan = "S_LOGINTOGAME" {}
    client ConfirmEntry = "C_LOGINTOSERVEROK" {}

    // Staying and leaving

    client StayAlive = "C_KEEPALIVE" {}
    client Restart = "C_RESTART" {}
    client Quit = "C_QUITGAME" {}
    watched ChangedCharacter = "C_CHANGECHAR" {}
    server Disconnect = "S_DISCONNECT" {}

    // The bot's own figures

    server OwnStatus = "S_OWNCHARSTATUS" [
        keep("exp", "str", "dex", "con", "wis", "cha", "int", "ac", "food", "weight", "lawful"),
    ] {
        object_id: i64,
        level: i64,
        exp: i64,
        weight: i64,
        hp: f64,
        max_hp: f64,
        mp: f64,
        max_mp: f64,
    }
    server Health = "S_HPUPDATE" { hp: f64, max_hp: f64 }
    server Mana = "S_MPUPDATE" { mp: f64, max_mp: f64 }
    server Experience = "S_EXP" [versions("3.0-us", "3.50c"), keep("exp")] { level: i64, exp: i64 }
    server Figures = "S_OWNCHARSTATUS2" [keep("str", "dex", "con", "wis", "cha", "int", "weight")] { weight: i64 }
    record PartyMember { object_id: i64, name: &str }
    /// One of some forty small messages. Changes of weight, food and the party come only here.
    server Notice = "S_PACKETBOX" {
        sub: i64,
        weight: Option<i64>,
        food: Option<i64>,
        leader: Option<PartyMember>,
        members: Option<List<PartyMember>>,
        object_id: Option<i64>,
        name: Option<&str>,
    }
    server Poison = "S_POISON" { object_id: i64, poisoned: i64 }
    server Invisibility = "S_INVIS" { object_id: i64, invisible: i64 }
    server Blindness = "S_CURSEBLIND" { kind: i64 }
    server Shield = "S_SKILLICONSHIELD" { seconds: i64 }
    server Strength = "S_STRUP" { seconds: i64 }
    server Dexterity = "S_DEXUP" { seconds: i64 }

    // Movement

    server MapChange = "S_MAPID" { map_id: i64 }
    client Step = "C_MOVECHAR" { x: i32, y: i32, heading: u8 }
    watched Stepped = "C_MOVECHAR" { x: i64, y: i64, heading: i64 }
    client Turn = "C_CHANGEHEADING" { heading: u8 }
    watched Turned = "C_CHANGEHEADING" { heading: i64 }
    server Haste = "S_SKILLHASTE" { object_id: i64, speed: i64 }
    server Bravery = "S_SKILLBRAVE" { object_id: i64, kind: i64 }
    server Posed = "S_CHARVISUALUPDATE" { object_id: i64, pose: i64 }
    server Polymorphed = "S_POLY" { object_id: i64, gfx: i64, pose: i64 }
    client ToggleDoor = "C_DOOR" { x: i32, y: i32, object_id: i64 }
    server Paralysis = "S_PARALYSIS" { kind: i64 }
    server TeleportOffer = "S_TELEPORT" [versions("3.0-us", "3.50c")] { object_id: i64 }
    client AcceptTeleport = "C_TELEPORT" {}

    // What is in view

    /// A player, a monster, an NPC or an item, the bot included.
    server Object = "S_CHARPACK" [
        keep("name", "title", "clan", "owner", "gfx", "pose", "flags", "level", "lawful", "amount", "heading"),
    ] {
        object_id: i64,
        x: i64,
        y: i64,
        heading: i64,
        gfx: i64,
        pose: i64,
        speed: i64,
        name: &str,
        owner: &str,
        flags: i64,
        level: i64,
        lawful: i64,
        amount: i64,
        hp_percent: f64,
    }
    server ObjectRemoved = "S_REMOVE_OBJECT" { object_id: i64 }
    /// It states the tile that the step starts from.
    server ObjectMoved = "S_MOVEOBJECT" { object_id: i64, x: i64, y: i64, heading: i64 }
    server ObjectTurned = "S_CHANGEHEADING" { object_id: i64, heading: i64 }
    server ObjectRenamed = "S_CHANGENAME" { object_id: i64, name: &str }
    server HealthMeter = "S_HPMETER" { object_id: i64, hp_percent: f64 }
    server Animation = "S_DOACTIONGFX" { object_id: i64, action: i64 }
    server Resurrection = "S_RESURRECTION" { object_id: i64 }

    // Fighting

    client Strike = "C_ATTACK" { target_id: i64, x: i64, y: i64 }
    /// A blow, or with the action `PICKS_UP` somebody bending down for an item.
    server Blow = "S_ATTACKPACKET" { action: i64, attacker_id: i64, target_id: i64, damage: f64, heading: i64, sequence: i64 }
    record SpellTarget { target_id: i64 }
    server AreaSpell = "S_RANGESKILLS" { attacker_id: i64, targets: List<SpellTarget> }

    // Skills

    record SkillRows { rows: List<i64> }
    server SkillsGained = "S_ADDSKILL" { skills: SkillRows = ".." }
    server SkillsLost = "S_DELSKILL" { skills: SkillRows = ".." }
    client UseSkill = "C_USESKILL" [zero("map_id", "bookmark_id", "name")] { row: i64, column: i64, target_id: i64, x: i64, y: i64 }
    client AskTeacher = "C_SKILLBUY" { object_id: i64 }
    server Lessons = "S_SKILLBUY" { price: i64, skills: List<i64> }
    client Bin = "C_DELETEINVENTORYITEM" { item_id: i64 }
    client BuySkills = "C_SKILLBUYOK" [versions("3.0-us", "3.50c")] { skills: Vec<i64> }

    // Items

    record CarriedItem [keep("name", "icon", "use_type", "bless")] { item_id: i64, name: &str, count: i64, details: &[u8] }
    server Inventory = "S_INVLIST" { items: List<CarriedItem> }
    server ItemAdded = "S_ADDITEM" { item: CarriedItem = ".." }
    server ItemChanged = "S_ITEMSTATUS" & "S_ITEMNAME" {
        item_id: i64,
        name: &str,
        count: Option<i64> [only_in("S_ITEMSTATUS")],
        details: Option<&[u8]> [only_in("S_ITEMSTATUS")],
    }
    server ItemRemoved = "S_DELETEINVENTORYITEM" { item_id: i64 }
    client Take = "C_PICKUPITEM" { x: i64, y: i64, object_id: i64, count: Option<i64> }
    client Use<'a> = "C_USEITEM" { item_id: i64, target_id: i64, extra: &'a [u8] }
    client Discard = "C_DROPITEM" { x: i64, y: i64, item_id: i64, count: i64 }

    // NPCs

    client Greet = "C_NPCTALK" { object_id: i64 }
    client Choose<'a> = "C_NPCACTION" { object_id: i64, action: &'a str }
    server Dialogue = "S_SHOWHTML" { object_id: i64, page: &str, args: Option<List<&str>> }
    record Ware [keep("name", "icon")] { index: i64, price: i64 }
    server Wares = "S_SHOWSHOPBUYLIST" { items: List<Ware> }
    record Bid { item_id: i64, price: i64 }
    server Bids = "S_SHOWSHOPSELLLIST" { items: List<Bid> }
    part OrderLine { id: i64, count: i64 }
    client Order<'a> = "C_RESULT" { object_id: i64, kind: &'a str [labels("buy", "sell", "deposit", "withdraw")], orders: Vec<OrderLine> }
    record StoredItem [keep("name", "icon", "bless")] { item_id: i64, count: i64 }
    server Stored = "S_SHOWRETRIEVELIST" { items: List<StoredItem> }
    client AskSmith = "C_FIX_WEAPON_LIST" {}
    record DentedWeapon { item_id: i64, dents: i64 }
    server DentedWeapons = "S_SELECTLIST" { price: i64, weapons: List<DentedWeapon> }
    client Mend = "C_SELECTLIST" { item_id: i64, object_id: i64 }

    // Parties and trades

    server Question = "S_YES_NO" { serial: Option<i64> [versions("3.50c", "3.80c")], message_id: i64, argument: &str }
    client Reply = "C_ATTR" [zero("stat")] { serial: Option<i64> [versions("3.50c", "3.80c")], message_id: i64, answer: u8 }
    client AskIntoParty = "C_CREATEPARTY" [zero("name")] { target_id: i64 }
    client QuitParty = "C_LEAVEPARTY" {}
    client AskToTrade = "C_TRADE" {}
    server TradeBegan = "S_TRADE" {}
    client PutInTrade = "C_TRADEADDITEM" { item_id: i64, count: i64 }
    server TradeGrew = "S_TRADEADDITEM" { theirs: i64 }
    client AgreeToTrade = "C_TRADEADDOK" {}
    client CancelTrade = "C_TRADEADDCANCEL" {}
    server TradeEnded = "S_TRADESTATUS" { cancelled: i64 }

    // Chat

    client Say<'a> = "C_CHAT" { text: &'a str }
    client Tell<'a> = "C_CHATWHISPER" { target: &'a str, text: &'a str }
    watched Said = "C_CHAT" & "C_CHATGLOBAL" {}
    server Speech = "S_NORMALCHAT" { text: &str }
    server GlobalLine = "S_GLOBALCHAT" { channel: i64, text: &str }
    server Shout = "S_NPCSHOUT" { text: &str }
    server Whispered = "S_WHISPERCHAT" { sender: &str, text: &str }
    server ServerMessage = "S_SERVERMSG" { message_id: i64, args: List<&str> }
}
