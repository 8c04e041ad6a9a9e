//! What the session reads and sends. A packet that only one verb needs is declared in that verb's file.

use bot_packets::bind::List;

use crate::Tile;

bot_packets::packets! {
    record Point { x: i64 = "X", y: i64 = "Y" }

    // The connection and the login.
    server Greeting = "Connected" {}
    server LoginResult = "ClientVersion" & "NewAccount" & "Login" & "NewCharacter" & "StartGame" {
        code: i64 = "Result",
    }
    server Banned = "LoginBanned" & "StartGameBanned" { reason: &str = "Reason" }
    server LoggedIn = "LoginSuccess" { characters: List<Character> = "Characters" }
    server CharacterCreated = "NewCharacterSuccess" { character: Character = "CharInfo" }
    record Character { index: i64 = "Index", name: &str = "Name" }
    server EntryDelayed = "StartGameDelay" { milliseconds: i64 = "Milliseconds" }
    server Entered = "UserInformation" { name: &str = "Name", at: Point = "Location" }
    server LoggedOut = "LogOutSuccess" {}
    server Disconnected = "Disconnect" { reason: i64 = "Reason" }
    server Pong = "KeepAlive" { time: i64 = "Time" }

    client ClientVersion<'a> = "ClientVersion" { hash: &'a [u8] = "VersionHash" }
    client LogIn<'a> = "Login" { account: &'a str = "AccountID", password: &'a str = "Password" }
    /// The server lets the personal details be blank.
    client NewAccount<'a> = "NewAccount"
        [zero("BirthDate", "UserName", "SecretQuestion", "SecretAnswer", "EMailAddress")]
    {
        account: &'a str = "AccountID",
        password: &'a str = "Password",
    }
    client NewCharacter<'a> = "NewCharacter" { name: &'a str = "Name", class: u8 = "Class", gender: u8 = "Gender" }
    client StartGame = "StartGame" { character: i64 = "CharacterIndex" }
    client LogOut = "LogOut" {}
    client Disconnect = "Disconnect" {}
    client Ping = "KeepAlive" { time: i64 = "Time" }

    // Chat.
    server ChatLine = "Chat" { text: &str = "Message", kind: i64 = "Type" }
    server NearbyLine = "ObjectChat" { text: &str = "Text", kind: i64 = "Type" }
    client Say<'a> = "Chat" { text: &'a str = "Message" }
    watched ScriptSaid = "Chat" {}

    // The bot's own movement.
    server MapEntered = "MapInformation" & "MapChanged" {
        index: i64 = "MapIndex",
        file: &str = "FileName",
        title: &str = "Title",
    }
    server Teleported = "MapChanged" { at: Point = "Location" }
    server UserLocation = "UserLocation" { at: Point = "Location" }
    server Shoved = "Pushed" & "UserDash" & "UserDashFail" & "UserDashAttack" & "UserBackStep" & "UserAttackMove" {
        at: Point = "Location",
    }
    server Poisoned = "Poisoned" { poisons: i64 = "Poison" }
    server Death = "Death" { at: Point = "Location" }
    server Revived = "Revived" {}

    client Walk = "Walk" { direction: u8 = "Direction" }
    client Run = "Run" { direction: u8 = "Direction" }
    client OpenDoor = "Opendoor" { door: u8 = "DoorIndex" }
    // `UserLocation` answers all of these. They differ in the delay that follows.
    watched ScriptTurned = "Turn" & "Harvest" {}
    watched ScriptActed = "Walk" & "Run" & "Attack" & "RangeAttack" & "Magic" {}

    // Journeys.
    server MapListed = "NewMapInfo" { index: i64 = "MapIndex", info: MapListing = "Info" }
    record MapListing { exits: List<ListedExit> = "Movements" }
    record ListedExit { to_map: i64 = "Destination", at: Point = "Location" }
    server NpcSeen = "ObjectNPC" { object: Object = ".." }
    server ItemChangedHands = "GainedItem" & "DeleteItem" {}
    client AskForMap = "RequestMapInfo" { map: i64 = "MapIndex" }
    client AskNpc<'a> = "CallNPC" { npc: i64 = "ObjectID", key: &'a str = "Key" }
    watched ScriptAskedNpc = "CallNPC" { npc: i64 = "ObjectID", key: &str = "Key" }

    // What is in view.
    record Object { id: i64 = "ObjectID", at: Point = "Location" }
    server Player = "ObjectPlayer" [keep("Class", "Gender", "Level", "GuildName", "Direction")] {
        object: Object = "..",
        name: &str = "Name",
        is_dead: bool = "Dead",
    }
    server Hero = "ObjectHero" [keep("Class", "Gender", "Level", "OwnerName")] {
        object: Object = "..",
        name: &str = "Name",
        is_dead: bool = "Dead",
    }
    server Monster = "ObjectMonster" [keep("Image", "AI", "Rarity", "MasterObjectId")] {
        object: Object = "..",
        name: &str = "Name",
        is_dead: bool = "Dead",
        is_skeleton: bool = "Skeleton",
        ai: i64 = "AI",
        master: i64 = "MasterObjectId",
    }
    server Npc = "ObjectNPC" [keep("Image", "QuestIDs")] { object: Object = "..", name: &str = "Name" }
    server GroundItem = "ObjectItem" [keep("Image")] { object: Object = "..", label: &str = "Name" }
    server GroundGold = "ObjectGold" [keep("Gold")] { object: Object = ".." }
    server ObjectGone = "ObjectRemove" & "ObjectHide" { id: i64 = "ObjectID" }
    server ObjectMoved = "ObjectTurn" & "ObjectWalk" & "ObjectRun" & "ObjectPushed" & "ObjectDash"
        & "ObjectDashAttack" & "ObjectBackStep" & "ObjectAttack" & "ObjectRangeAttack" & "ObjectMagic"
        & "ObjectHarvest"
    {
        object: Object = "..",
        direction: i64 = "Direction",
    }
    server ObjectSwung = "ObjectAttack" { object: Object = "..", direction: i64 = "Direction" }
    server ObjectShot = "ObjectRangeAttack" { id: i64 = "ObjectID", target: i64 = "TargetID" }
    server ObjectHarvested = "ObjectHarvested" { id: i64 = "ObjectID" }
    server ObjectRenamed = "ObjectName" { id: i64 = "ObjectID", name: &str = "Name" }
    server ObjectHealth = "ObjectHealth" { id: i64 = "ObjectID", percent: f64 = "Percent" }
    server ObjectDied = "ObjectDied" { object: Object = ".." }
    server ObjectRevived = "ObjectRevived" { id: i64 = "ObjectID" }
    server ObjectStruck = "ObjectStruck" { object: Object = "..", attacker: i64 = "AttackerID" }
    server Struck = "Struck" { attacker: i64 = "AttackerID" }
    /// A wound is a negative change.
    server Damage = "DamageIndicator" { victim: i64 = "ObjectID", change: f64 = "Damage" }

    // The character's numbers.
    server OwnCharacter = "UserInformation" {
        id: i64 = "ObjectID",
        name: &str = "Name",
        class: i64 = "Class",
        gender: i64 = "Gender",
        gold: i64 = "Gold",
    }
    server Health = "UserInformation" & "HealthChanged" { health: f64 = "HP", mana: f64 = "MP" }
    server Level = "UserInformation" & "LevelChanged" {
        level: i64 = "Level",
        experience: i64 = "Experience",
        needed: i64 = "MaxExperience",
    }
    server ExperienceGained = "GainExperience" { amount: i64 = "Amount" }
    server GoldGained = "GainedGold" { amount: i64 = "Gold" }
    server GoldLost = "LoseGold" { amount: i64 = "Gold" }
    server ClassStats = "BaseStatsInfo" { table: FormulaTable = "Stats" }
    record FormulaTable { formulas: List<Formula> = "Stats" }
    record Formula {
        stat: i64 = "Type",
        base: f64 = "Base",
        gain: f64 = "Gain",
        rate: f64 = "GainRate",
        cap: f64 = "Max",
    }

    record Buff {
        number: i64 = "Type",
        owner: i64 = "ObjectID",
        is_paused: bool = "Paused",
        stats: StatList = "Stats",
    }
    server BuffAdded = "AddBuff" { buff: Buff = "Buff" }
    server BuffRemoved = "RemoveBuff" { number: i64 = "Type", owner: i64 = "ObjectID" }
    server BuffPaused = "PauseBuff" { number: i64 = "Type", owner: i64 = "ObjectID", is_paused: bool = "Paused" }

    // Skills.
    record SkillInfo {
        spell: i64 = "Spell",
        name: &str = "Name",
        level: i64 = "Level",
        base_cost: i64 = "BaseCost",
        cost_per_level: i64 = "LevelCost",
        range: i64 = "Range",
        delay: i64 = "Delay",
        /// In milliseconds from now, so it is negative.
        last_used: i64 = "CastTime",
    }
    server KnownSkills = "UserInformation" { skills: List<SkillInfo> = "Magics" }
    server SkillLearnt = "NewMagic" { skill: SkillInfo = "Magic", is_for_hero: bool = "Hero" }
    server SkillForgotten = "RemoveMagic" { place: i64 = "PlaceId" }
    server SkillLevelled = "MagicLeveled" { owner: i64 = "ObjectID", spell: i64 = "Spell", level: i64 = "Level" }
    server SkillDelay = "MagicDelay" { owner: i64 = "ObjectID", spell: i64 = "Spell", milliseconds: i64 = "Delay" }
    server SkillToggled = "SpellToggle" { owner: i64 = "ObjectID", spell: i64 = "Spell", is_on: bool = "CanUse" }

    // Parties and trades.
    /// On entry it comes after everything that is in view.
    server PartiesAllowed = "SwitchGroup" { is_allowed: bool = "AllowGroup" }
    server PartyOffered = "GroupInvite" { name: &str = "Name" }
    server MemberAdded = "AddMember" { name: &str = "Name" }
    server MemberRemoved = "DeleteMember" { name: &str = "Name" }
    server PartyEnded = "DeleteGroup" {}
    server TradeOffered = "TradeRequest" { name: &str = "Name" }
    server TradeBegun = "TradeAccept" {}
    server TradeDone = "TradeConfirm" {}
    server ItemOffered = "DepositTradeItem" { transfer: Transfer = ".." }
    server ItemWithheld = "RetrieveTradeItem" { transfer: Transfer = ".." }

    client AllowParties = "SwitchGroup" { is_allowed: bool = "AllowGroup" }
    client AllowTrades = "ChangeTrade" { is_allowed: bool = "AllowTrade" }

    // Quests.
    record Reward { item: ItemInfo = "Item" }
    record QuestInfo {
        index: i64 = "Index",
        name: &str = "Name",
        giver: i64 = "NPCIndex",
        taker: i64 = "FinishNPCIndex",
        tasks: List<&str> = "TaskDescription",
        least_level: i64 = "MinLevelNeeded",
        greatest_level: i64 = "MaxLevelNeeded",
        classes: i64 = "ClassNeeded",
        follows: i64 = "QuestNeeded",
        choices: List<Reward> = "RewardsSelectItem",
    }
    record QuestProgress { id: i64 = "Id", tasks: List<&str> = "TaskList", is_ready: bool = "Completed" }
    server QuestDefined = "NewQuestInfo" { info: QuestInfo = "Info" }
    server QuestChanged = "ChangeQuest" { quest: QuestProgress = "Quest", change: i64 = "QuestState" }
    server QuestsFinished = "CompleteQuest" { ids: List<i64> = "CompletedQuests" }

    // Items.
    record StatList { values: List<StatValue> = "Values" }
    record StatValue { stat: i64 = "Key", amount: i64 = "Value" }
    record UserItem {
        id: i64 = "UniqueID",
        index: i64 = "ItemIndex",
        count: i64 = "Count",
        durability: i64 = "CurrentDura",
        greatest_durability: i64 = "MaxDura",
        is_cursed: bool = "Cursed",
        added_stats: StatList = "AddedStats",
        is_new_stock: bool = "IsShopItem",
    }
    record ItemInfo {
        index: i64 = "Index",
        name: &str = "Name",
        item_type: i64 = "Type",
        shape: i64 = "Shape",
        weight: i64 = "Weight",
        durability: i64 = "Durability",
        bind: i64 = "Bind",
        effect: i64 = "Effect",
        stack_size: i64 = "StackSize",
        price: i64 = "Price",
        stats: StatList = "Stats",
        required_type: i64 = "RequiredType",
        required_amount: i64 = "RequiredAmount",
        required_class: i64 = "RequiredClass",
        required_gender: i64 = "RequiredGender",
    }
    server ItemDefined = "NewItemInfo" { info: ItemInfo = "Info" }
    server Belongings = "UserInformation" & "UserSlotsRefresh" {
        bag: Option<List<Option<UserItem>>> = "Inventory",
        worn: Option<List<Option<UserItem>>> = "Equipment",
    }
    server Storage = "UserStorage" { items: Option<List<Option<UserItem>>> = "Storage" }
    server BagResized = "ResizeInventory" { size: i64 = "Size" }
    server ItemGained = "GainedItem" { item: UserItem = "Item" }
    server ItemSplitOff = "SplitItem" { item: Option<UserItem> = "Item", grid: i64 = "Grid" }
    server ItemDeleted = "DeleteItem" { id: i64 = "UniqueID", count: i64 = "Count" }
    server ItemUsed = "UseItem" { id: i64 = "UniqueID", success: bool = "Success" }
    server ItemReduced = "DropItem" & "SellItem" & "SplitItem1" {
        id: i64 = "UniqueID",
        count: i64 = "Count",
        success: bool = "Success",
    }
    server ItemConsigned = "ConsignItem" { id: i64 = "UniqueID", success: bool = "Success" }
    server ItemPutOn = "EquipItem" { id: i64 = "UniqueID", to: i64 = "To", success: bool = "Success" }
    server ItemTakenOff = "RemoveItem" {
        id: i64 = "UniqueID",
        grid: i64 = "Grid",
        to: i64 = "To",
        success: bool = "Success",
    }
    record Transfer { from: i64 = "From", to: i64 = "To", success: bool = "Success" }
    server ItemMoved = "MoveItem" { grid: i64 = "Grid", transfer: Transfer = ".." }
    server ItemStored = "StoreItem" { transfer: Transfer = ".." }
    server ItemTakenBack = "TakeBackItem" { transfer: Transfer = ".." }
    server ItemsMerged = "MergeItem" { from: i64 = "IDFrom", to: i64 = "IDTo", success: bool = "Success" }
    server ItemsCombined = "CombineItem" {
        from: i64 = "IDFrom",
        to: i64 = "IDTo",
        success: bool = "Success",
        is_destroyed: bool = "Destroy",
    }
    server ItemWorn = "DuraChanged" { id: i64 = "UniqueID", durability: i64 = "CurrentDura" }
    server ItemRepaired = "ItemRepaired" {
        id: i64 = "UniqueID",
        durability: i64 = "CurrentDura",
        greatest_durability: i64 = "MaxDura",
    }
    server ItemRefreshed = "RefreshItem" & "ItemUpgraded" { item: UserItem = "Item" }

    // NPCs.
    server RepairRate = "NPCRepair" { rate: f64 = "Rate" }
    server NpcPage = "NPCResponse" { lines: List<&str> = "Page" }
    server NpcGoods = "NPCGoods" { items: List<UserItem> = "List", rate: f64 = "Rate" }
}

impl Point<'_> {
    pub fn tile(self) -> Tile {
        (self.x() as i32, self.y() as i32)
    }
}
