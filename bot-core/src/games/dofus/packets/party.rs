//! The packets of parties.

use bot_packets::bind::List;

use super::playing::Receiver;

bot_packets::packets! {
    record Partner { id: i64, name: &str, life: Life = ".." }
    record Life { now: f64 = "lifePoints", most: f64 = "maxLifePoints" }
    record Guest { id: i64 = "guestId", name: &str }

    client SendInvitation<'a> = "PartyInvitationRequestMessage" { guest: Receiver<'a> = "name" | "target" }
    client AcceptInvitation = "PartyAcceptInvitationMessage" { party: i64 = "partyId" }
    client RefuseInvitation = "PartyRefuseInvitationMessage" { party: i64 = "partyId" }
    client AskToLeave = "PartyLeaveRequestMessage" { party: i64 = "partyId" }

    /// Its descendant also names a dungeon.
    server Invited = "PartyInvitationMessage" [descendants] { party: i64 = "partyId", from: &str = "fromName" }
    server Uninvited = "PartyInvitationCancelledForGuestMessage" { party: i64 = "partyId" }
    server PartyRefused = "PartyCannotJoinErrorMessage" { reason: i64 }
    server PartyJoined = "PartyJoinMessage" { party: i64 = "partyId", members: List<Partner>, guests: List<Guest> }
    server GuestAdded = "PartyNewGuestMessage" { guest: Guest }
    server GuestDeclined = "PartyRefuseInvitationNotificationMessage" { guest: i64 = "guestId" }
    /// Its descendant is about a new member.
    server MemberChanged = "PartyUpdateMessage" [descendants] {
        party: i64 = "partyId",
        member: Partner = "memberInformations",
    }
    /// Its descendant is about a member's companion.
    server MemberLifeChanged = "PartyUpdateLightMessage" { member: i64 = "id", life: Life = ".." }
    /// Its descendant is about one who was thrown out.
    server MemberLeft = "PartyMemberRemoveMessage" [descendants] {
        party: i64 = "partyId",
        member: i64 = "leavingPlayerId",
    }
    server PartyEnded = "PartyLeaveMessage" & "PartyDeletedMessage" & "PartyKickedByMessage" { party: i64 = "partyId" }
}
