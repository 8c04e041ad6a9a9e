//! Views and packets to send, against schemas that fit them and schemas that do not.

use bot_packets::bind::{Declared, Either, List, PacketView, RecordView, Spec, Whole, check};
use bot_packets::{Codec, Fit, Protocol, Side, StateId, Tape, ToArg, Value};

bot_packets::packets! {
    record Point { x: i64, y: i64 }
    record Item [keep("icon"), keep_optional("glow")] { name: &str, gems: Option<List<Item>> }
    record Flags { relative: bool }
    record Actor { id: Whole, npc: Option<i64> }

    server Moved = "Walked" & "Ran" { at: Point = "place" | "location", speed: Option<f64> [only_in("Ran")] }
    server Bag = "Bag" { items: List<Option<Item>>, data: &[u8], extra: Value [optional] }
    server Placed = "Placed" | "Teleported" { at: Point = "..", flags: Either<i64, Flags> }
    server Shown = "Shown" { actor: Actor }
    server Parent = "Parent" { code: i64 }
    server Family = "Parent" [descendants] { code: i64, reason: Option<&str> }
    server Late = "Late" [since(5)] { id: Option<i64> [since(7)] }
    server InPlay = "Ping" [states("play")] { id: i64 }
    watched Said = "Say" { text: &str }

    part Order { id: i64, count: u8 }
    client Buy<'a> = "Purchase" | "Buy" [zero("salt")] {
        kind: &'a str [labels("buy")],
        orders: Vec<Order>,
        note: Option<&'a str> [optional],
    }
}

fn protocol(manifest: &str, wire: &str) -> Protocol {
    Protocol::from_text(manifest, wire).unwrap()
}

fn problems_of(protocol: &Protocol, specs: &[&'static Spec]) -> Vec<String> {
    check(protocol, specs).err().map_or_else(Vec::new, |mismatch| mismatch.problems)
}

fn problems<T: Declared>(wire: &str) -> Vec<String> {
    problems_of(&protocol("", wire), &[T::SPEC])
}

/// Checks the view, and shows it a body as the packet with id 1.
fn view<V: PacketView>(wire: &str, body: &[u8], look: impl for<'a> Fn(V::At<'a>)) {
    let protocol = protocol("", wire);
    check(&protocol, &[V::SPEC]).unwrap();
    let def = protocol.schema.by_id(StateId(0), V::SPEC.side(), 1).unwrap();
    assert!(V::indexes(&protocol.schema).contains(&def.index));
    let mut tape = Tape::default();
    look(V::of(&Codec::new(&protocol.schema).decode(def, body, &mut tape).unwrap()));
}

const MOVES: &str = "struct P { x: u8, y: u8 }
    server packet Walked = 2 { place: P }
    server packet Ran = 1 { location: P, speed: u8 }";

#[test]
fn a_view_reads_alternative_names_and_nested_records() {
    view::<Moved>(MOVES, &[3, 4, 9], |moved| {
        assert_eq!((moved.packet_name(), moved.at().x(), moved.at().y(), moved.speed()), ("Ran", 3, 4, Some(9.0)));
    });
    view::<Said>("client packet Say = 1 { text: text(u8) }", b"\x02hi", |said| assert_eq!(said.text(), "hi"));
}

#[test]
fn a_view_reads_lists_of_records_that_contain_themselves() {
    let wire = "struct I { name: text(u8), icon: u8, gems: [I; u8]? }
        server packet Bag = 1 { items: [I?; u8], data: bytes(rest) }";
    view::<Bag>(wire, b"\x02\x00\x01\x01a\x07\x01\x01\x01b\x08\x00xy", |bag| {
        let items: Vec<_> = bag.items().collect();
        let [None, Some(item)] = items[..] else { panic!("{items:?}") };
        assert_eq!(item.gems().unwrap().map(|gem| gem.name()).collect::<Vec<_>>(), ["b"]);
        assert_eq!(item.kept().map(|(name, value)| (name, value.as_i64())).collect::<Vec<_>>(), [("icon", Some(7))]);
        assert_eq!((bag.data(), bag.extra().is_null()), (&b"xy"[..], true));
    });
    let nameless = problems::<Bag>(&wire.replace("gems: [I;", "gems: [{ icon: u8, gems: void };"));
    assert_eq!(nameless, ["server packet `Bag`: there is no field `items.gems.name`; did you mean `icon`?"]);
    let problems = problems::<Bag>(&wire.replace("icon", "image"));
    assert_eq!(problems, ["server packet `Bag`: there is no field `items.icon`; did you mean `image`?"]);
}

#[test]
fn a_field_may_change_its_type_between_versions() {
    view::<Placed>("server packet Placed = 1 { x: u8, y: u8, flags: u8 }", &[1, 2, 3], |placed| {
        assert!(matches!(placed.flags(), Either::Left(3)) && placed.at().y() == 2);
    });
    view::<Placed>("server packet Teleported = 1 { x: u8, y: u8, flags: flags u8 { relative } }", &[1, 2, 1], |it| {
        assert!(matches!(it.flags(), Either::Right(flags) if flags.relative()));
    });
}

#[test]
fn what_only_some_descendants_of_a_struct_have_is_optional() {
    let wire = "struct A = 1 { id: f32 }\nstruct N = 2 : A { npc: u8 }\nserver packet Shown = 1 { actor: poly(u8) A }";
    view::<Shown>(wire, &[2, 0x40, 0, 0, 0, 5], |it| assert_eq!((it.actor().id(), it.actor().npc()), (2, Some(5))));
    view::<Shown>(wire, &[1, 0x40, 0, 0, 0], |it| assert_eq!(it.actor().npc(), None));
    assert_eq!(problems::<Shown>(&wire.replace("npc", "kind")).len(), 1);
}

#[test]
fn descendants_of_a_packet_come_only_when_asked_for() {
    let wire = "server packet Parent = 2 { code: u8 }\nserver packet Child = 1 : Parent { reason: text(u8) }";
    let schema = protocol("", wire).schema;
    assert_eq!((Parent::indexes(&schema).len(), Family::indexes(&schema).len()), (1, 2));
    view::<Family>(wire, b"\x04\x01x", |it| assert_eq!((it.code(), it.reason()), (4, Some("x"))));
}

#[test]
fn all_problems_are_named_together() {
    let wire = "struct P { x: text(u8), why: u8 }
        server packet Run = 1 { location: P }
        server packet Walked = 2 { place: P }
        server packet Parent = 3 { code: u8? }
        client packet Say { text: text(u8) }";
    assert_eq!(
        problems_of(&protocol("", wire), &[Moved::SPEC, Parent::SPEC, Said::SPEC]),
        [
            "server packet `Walked`: `place.x` is text, but the session reads an integer",
            "server packet `Walked`: there is no field `place.y`; did you mean `why`?",
            "there is no server packet `Ran`; did you mean `Run`?",
            "server packet `Parent`: `code` may be absent, but the session always needs it",
            "client packet `Say` has no id",
        ]
    );
    assert!(PACKETS.iter().any(|spec| spec.name == "Said"));
}

#[test]
fn a_field_in_a_switch_is_certain_only_if_every_arm_has_it() {
    let with_arms =
        |arms| problems::<Parent>(&format!("server packet Parent = 1 {{ k: u8, ..switch k {{ {arms} }} }}"));
    assert!(with_arms("1 => { code: u8 }, _ => { code: u16 }").is_empty());
    assert!(with_arms("1 => { code: u8 }")[0].contains("may be absent"));
    assert!(with_arms("1 => { code: u8 }, _ => { code: f32 }")[0].contains("is a float"));
    view::<Parent>("server packet Parent = 1 { code: enum u8 { a } }", &[9], |it| assert_eq!(it.code(), 9));
    assert!(problems::<Said>("client packet Say = 1 { text: enum u8 { a } }")[0].contains("is an enum"));
}

#[test]
fn what_a_version_should_have_is_required_of_it() {
    let count = |number, wire| problems_of(&protocol(&format!("number = {number}"), wire), &[Late::SPEC]).len();
    let (none, empty) = ("server packet Other = 1 {}", "server packet Late = 1 {}");
    assert_eq!([count(4, none), count(5, none), count(6, empty), count(7, empty)], [0, 1, 0, 1]);
    view::<Late>("server packet Late = 1 { id: text(u8) }", &[0], |late| assert_eq!(late.id(), None));
}

#[test]
fn a_view_can_keep_to_some_states() {
    let wire = "state play\nserver packet Ping = 1 { id: u8 }\nstate status\nserver packet Ping = 1 { time: i64 }";
    view::<InPlay>(wire, &[3], |ping| assert_eq!(ping.id(), 3));
    assert_eq!(InPlay::indexes(&protocol("", wire).schema).len(), 1);
    assert!(problems::<InPlay>(&wire.replace("play", "game"))[0].contains("is needed in another"));
}

const BUY: &str = "client packet Buy = 1 {
    kind: enum u8 { sell, buy }, orders: [{ id: u8, count: u8 }; u8], salt: u8, tip: u8 = 5, memo: u8?,
}";

#[test]
fn a_struct_is_sent_under_the_name_that_the_version_has() {
    let protocol = protocol("", BUY);
    check(&protocol, &[Buy::SPEC]).unwrap();
    let def = Buy::SPEC.to_send(&protocol.schema, StateId(0)).unwrap();
    assert_eq!((def.side, def.name.as_str()), (Side::Client, "Buy"));
    let buy = Buy { kind: "buy", orders: vec![Order { id: 7, count: 2 }], note: None };
    let mut body = Vec::new();
    Codec::new(&protocol.schema).encode(def, &buy.to_arg(), Fit::Loose, &mut body).unwrap();
    assert_eq!(body, [1, 1, 7, 2, 0, 5, 0]);
}

#[test]
fn nothing_is_sent_as_zero_by_accident() {
    for (old, new, expected) in [
        ("salt", "pepper", "the session has no value for `pepper`"),
        ("id: u8", "id: u8, shelf: u8", "the session has no value for `orders.shelf`"),
        ("count: u8", "amount: u8 = 1", "there is no field `orders.count`; did you mean `amount`?"),
        ("count: u8", "count: text(u8)", "`orders.count` is text, but the session sends an integer"),
        ("sell, buy", "sell, purchase", "`kind` has no label `buy`"),
        ("memo: u8?", "note: text(u8)", "`note` must have a value"),
    ] {
        let problems = problems::<Buy>(&BUY.replace(old, new));
        assert!(problems.len() == 1 && problems[0].contains(expected), "{problems:?}");
    }
}

#[test]
fn a_field_that_is_declared_void_reads_as_zero() {
    let wire = "server packet Walked = 1 { place: void }\nserver packet Ran = 2 { place: void, speed: void }";
    view::<Moved>(wire, &[], |moved| assert_eq!((moved.at().x(), moved.speed()), (0, None)));
    assert!(problems::<Buy>(&BUY.replace("count: u8", "count: void")).is_empty());
}

#[test]
fn a_packet_whose_id_decodes_as_another_is_missing() {
    let wire = "server packet Parent = 1 { code: u8 }\nserver packet Renamed = 1 { code: u8 }";
    assert_eq!(problems::<Parent>(wire), ["server packet `Parent` has lost its id to `Renamed`"]);
}
