//! Spells, arrows, attackers and corpses, on recordings of Crystal.

use super::replay::replay;

#[test]
fn a_book_teaches_and_spells_keep_their_pace() {
    let script = "bot:use_item('FireBall')
        for _, it in ipairs(bot:skills()) do print(it.name, it.mana, it.range, it.raw.target) end
        local yeti = near('ForestYeti')
        bot:cast('fireball', yeti)
        bot:cast('haste')
        try('cast', 'SoulShield')
        try('cast', 'Fencing')
        print(table.concat(bot:self().effects, ' '))
        bot:cast('FlamingSword', yeti)
        try('cast', 'FlamingSword', yeti)";
    let played = replay("spells", script);
    assert_eq!(
        played.printed,
        [
            "Haste\t9\t9\tself",
            "SoulShield\t2\t9\tfriend",
            "FlamingSword\t7\t1\tenemy",
            "Fencing\t0\t1\tnil",
            "FireBall\t3\t9\tenemy",
            "denied: the server refuses `cast`: `SoulShield` needs an amulet, a poison or another target",
            "denied: `Fencing` works by itself, and is not cast",
            "haste",
            "denied: the server refuses `cast`: `FlamingSword` is not ready again yet"
        ]
    );
    assert!(played.gaps("Magic").iter().all(|gap| (1.8..2.0).contains(gap)), "{:?}", played.times);
}

#[test]
fn an_archer_kills_from_where_it_stands() {
    let script = "local oma = near('Oma')
        print(oma.distance, oma.raw.aggressive)
        bot:kill(oma, {stay = true})
        print(bot:nearest{id = oma.id}.dead)";
    let played = replay("bow", script);
    assert_eq!(played.printed, ["4.0\ttrue", "true"]);
}

#[test]
fn corpses_are_cut_until_none_is_left() {
    let script = "print(bot:gather('spider', 9))
        try('gather', 'spider')
        bag()";
    let played = replay("harvest", script);
    assert_eq!(
        played.printed,
        [
            "1",
            "no_item: no corpse of `spider` is left to harvest",
            "0:(HP)DrugSmall*1 6:WoodenSword*1 7:BaseDress(M)*1 8:Candle*1 9:TestServerScroll*1 10:SpiderTeeth*1\t0"
        ]
    );
}

#[test]
fn a_monster_that_swings_at_the_bot_is_attacking() {
    let script = "print(bot:nearest{attacking = true}.name)";
    let played = replay("attacked", script);
    assert_eq!(played.printed, ["Oma"]);
}
