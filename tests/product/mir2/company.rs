//! Both sides of a party and of trades, on recordings of Crystal.

use super::replay::replay;

#[test]
fn a_host_invites_gives_and_leaves_and_hears_each_no() {
    let script = "try('invite', 'Nobody')
        try('invite', 'bguest1')
        bot:invite('bguest1')
        local guest = near('bguest1')
        print(bot:give(guest, 'drug', 2), bot:give(guest, 'gold', 120))
        try('give', guest, 'candle')
        print(bot:party()[1].name, bot:party()[1].health)
        bot:leave_party()
        print(#bot:party())
        bag()";
    let played = replay("host", script);
    assert_eq!(
        played.printed,
        [
            "denied: the server refuses `invite`: Nobody could not be found.",
            "denied: the server refuses `invite`: bguest1 has declined your group invite.",
            "2\t120",
            "denied: the server refuses `give`: Player bguest1 has refused to trade.",
            "bguest1\t1.0",
            "0",
            "0:(HP)DrugSmall*3 6:WoodenSword*1 7:BaseDress(M)*1 8:Candle*1 9:TestServerScroll*1\t380"
        ]
    );
    assert!(played.gaps("AddMember").iter().chain(&played.gaps("TradeRequest")).all(|&gap| gap >= 2.0));
}

#[test]
fn a_guest_who_listens_for_offers_gets_them_and_sees_trades_through() {
    let script = "for _, verb in ipairs {'decline', 'accept', 'accept', 'accept', 'decline'} do
            local offer = bot:expect_event('offer', {timeout = 20})
            bot[verb](bot)
            print(verb, offer.kind, offer.from, #bot:party())
        end
        print(near('bhost1').health)
        try('accept')
        bag()";
    let played = replay("guest", script);
    assert_eq!(
        played.printed,
        [
            "decline\tparty\tbhost1\t0",
            "accept\tparty\tbhost1\t1",
            "accept\ttrade\tbhost1\t1",
            "accept\ttrade\tbhost1\t1",
            "decline\ttrade\tbhost1\t1",
            "1.0",
            "denied: there is no offer to answer",
            "0:(HP)DrugSmall*3 6:WoodenSword*1 7:BaseDress(M)*1 8:Candle*1 9:TestServerScroll*1\t120"
        ]
    );
}
