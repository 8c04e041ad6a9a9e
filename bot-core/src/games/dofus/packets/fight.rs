//! The packets of a fight, and of the fights that a map shows.

use bot_packets::bind::{Either, List, Whole};

use super::world::{Characteristic, Disposition};

bot_packets::packets! {
    // Starting and joining

    client AttackGroup = "GameRolePlayAttackMonsterRequestMessage" [versions("2.68")] { group: i64 = "monsterGroupId" }
    record Member { id: Whole, name: Option<&str> }
    record Team { leader: Whole = "leaderId", members: List<Member> = "teamMembers" }
    record Challenge { id: i64 = "fightId", teams: List<Team> = "fightTeams" }
    server MapFights = "MapComplementaryInformationsDataMessage" [descendants] { fights: List<Challenge> }
    server ChallengeShown = "GameRolePlayShowChallengeMessage" { fight: Challenge = "commonsInfos" }
    server ChallengeRemoved = "GameRolePlayRemoveChallengeMessage" { fight: i64 = "fightId" }
    server TeamChanged = "GameFightUpdateTeamMessage" { fight: i64 = "fightId", team: Team }
    client AskToJoin = "GameFightJoinRequestMessage" { leader: i64 = "fighterId", fight: i64 = "fightId" }
    server JoinRefused = "ChallengeFightJoinRefusedMessage" { reason: i64 }

    // Fighters

    record Combatant {
        id: Whole = "contextualId",
        disposition: Disposition,
        name: Option<&str>,
        monster: Option<i64> = "creatureGenericId",
        team: Option<i64> = "teamId" [versions("2.10")],
        alive: Option<bool> [versions("2.10")],
        spawn: Option<Spawn> = "spawnInfo" [versions("2.68")],
        figures: Figures = "stats",
    }
    record Spawn { team: i64 = "teamId", alive: bool }
    record Figures {
        life: Option<i64> = "lifePoints" [versions("2.10")],
        max_life: Option<i64> = "maxLifePoints" [versions("2.10")],
        ap: Option<i64> = "actionPoints" [versions("2.10")],
        max_ap: Option<i64> = "maxActionPoints" [versions("2.10")],
        mp: Option<i64> = "movementPoints" [versions("2.10")],
        max_mp: Option<i64> = "maxMovementPoints" [versions("2.10")],
        block: Option<i64> = "tackleBlock" [versions("2.10")],
        evade: Option<i64> = "tackleEvade" [versions("2.10")],
        listed: Option<Listed> = "characteristics" [versions("2.68")],
    }
    record Listed { characteristics: List<Characteristic> }
    server FighterShown = "GameFightShowFighterMessage" [descendants] { fighter: Combatant = "informations" }
    server FightersListed = "GameFightSynchronizeMessage" { fighters: List<Combatant> }
    server Summoned = "GameActionFightSummonMessage" {
        one: Option<Combatant> = "summon" [versions("2.10")],
        several: Option<List<Combatant>> = "summons" [versions("2.68")],
    }
    server FiguresChanged = "RefreshCharacterStatsMessage" [versions("2.68")] {
        fighter: Whole = "fighterId",
        figures: Figures = "stats",
    }
    /// In 2.10 a fighter's figures leave the range out.
    server RangeListed = "CharacterStatsListMessage" { stats: RangeStats }
    record RangeStats { range: Option<Bonus> [versions("2.10")] }
    record Bonus { base: i64, equipment: i64 = "objectsAndMountBonus", context: i64 = "contextModif" }
    server FighterLeft = "GameFightLeaveMessage" & "GameFightRemoveTeamMemberMessage" { fighter: Whole = "charId" }

    // Placement

    server CellsOffered = "GameFightPlacementPossiblePositionsMessage" {
        challengers: List<i64> = "positionsForChallengers",
        defenders: List<i64> = "positionsForDefenders",
        team: i64 = "teamNumber",
    }
    client AskForCell = "GameFightPlacementPositionRequestMessage" { cell: u16 = "cellId" }
    server CellRefused = "GameEntityDispositionErrorMessage" {}
    record Place { fighter: Whole = "id", cell: i64 = "cellId" }
    server FightersPlaced = "GameEntitiesDispositionMessage" { places: List<Place> = "dispositions" }
    client SayReady = "GameFightReadyMessage" { is_ready: bool = "isReady" }
    server ReadyChanged = "GameFightHumanReadyStateMessage" { fighter: Whole = "characterId", is_ready: bool = "isReady" }
    server FightBegan = "GameFightStartMessage" {}

    // Turns

    server TurnBegan = "GameFightTurnStartMessage" [descendants] { fighter: Whole = "id" }
    client FinishTurn = "GameFightTurnFinishMessage" [zero("isAfk")] {}
    server TurnEnded = "GameFightTurnEndMessage" { fighter: Whole = "id" }
    server TurnCheck = "GameFightTurnReadyRequestMessage" {}
    client TurnChecked = "GameFightTurnReadyMessage" { is_ready: bool = "isReady" }
    server SequenceEnded = "SequenceEndMessage" {
        action: i64 = "actionId",
        author: Whole = "authorId",
        kind: i64 = "sequenceType",
    }
    client Acknowledge = "GameActionAcknowledgementMessage" { valid: bool, action: i16 = "actionId" }
    watched ScriptFought = "GameFightPlacementPositionRequestMessage"
        & "GameFightReadyMessage"
        & "GameFightTurnFinishMessage"
        & "GameActionFightCastRequestMessage"
        & "GameActionFightCastOnTargetRequestMessage" {}

    // Spells and their effects

    record Learnt { id: i64 = "spellId", level: i64 = "spellLevel" }
    server SpellsListed = "SpellListMessage" { spells: List<Learnt> }
    server SpellUpgraded = "SpellUpgradeSuccessMessage" [versions("2.10")] { spell: Learnt = ".." }
    client AskToCast = "GameActionFightCastRequestMessage" { spell: u16 = "spellId", cell: u16 = "cellId" }
    server SpellCast = "GameActionFightSpellCastMessage" & "GameActionFightCloseCombatMessage" {
        caster: Whole = "sourceId",
    }
    server CastRefused = "GameActionFightNoSpellCastMessage" {}
    server PointsChanged = "GameActionFightPointsVariationMessage" {
        action: i64 = "actionId",
        fighter: Whole = "targetId",
        delta: i64,
    }
    /// Its descendant adds what a shield took.
    server LifeLost = "GameActionFightLifePointsLostMessage" [descendants] {
        attacker: Whole = "sourceId",
        fighter: Whole = "targetId",
        loss: i64,
        lasting: i64 = "permanentDamages",
    }
    server LifeGained = "GameActionFightLifePointsGainMessage" { fighter: Whole = "targetId", delta: i64 }
    server Died = "GameActionFightDeathMessage" & "GameActionFightKillMessage" & "GameActionFightVanishMessage" {
        fighter: Whole = "targetId",
    }
    server Pushed = "GameActionFightSlideMessage" { fighter: Whole = "targetId", cell: i64 = "endCellId" }
    server Displaced = "GameActionFightTeleportOnSameMapMessage"
        & "GameActionFightThrowCharacterMessage"
        & "GameActionFightDropCharacterMessage"
        & "GameActionFightInvisibleDetectedMessage" {
        fighter: Whole = "targetId",
        cell: i64 = "cellId",
    }
    server Swapped = "GameActionFightExchangePositionsMessage" { caster: Whole = "sourceId", other: Whole = "targetId" }

    // The end

    client QuitFight = "GameContextQuitMessage" {}
    server FightEnded = "GameFightEndMessage" [descendants] { shares: List<Share> = "results" }
    record Share {
        fighter: Option<Whole> = "id",
        outcome: i64,
        rewards: Rewards,
        extras: Option<List<Extra>> = "additional",
    }
    /// 2.10 lists each item and then its count as plain numbers.
    record Rewards { kamas: i64, objects: List<Either<i64, Prize>> }
    record Prize { kind: i64 = "objectId", count: i64 = "quantity" }
    record Extra { experience: Option<i64> = "experienceFightDelta" }
}
