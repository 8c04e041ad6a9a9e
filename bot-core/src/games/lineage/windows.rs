//! The dialogue or shop that the bot has open.

use super::names::Names;
use super::packets::{Bid, Bids, Dialogue, Ware, Wares};
use crate::Link;
use crate::games::fields::kept;
use crate::world::{Item, Window};

fn show(window: Option<Window>, link: &mut Link) {
    if let Some(world) = link.world_mut() {
        world.window = window;
    }
}

/// A dialogue's words and links are in the game client; the server sends only its name. An empty one closes it.
pub(super) fn dialogue(packet: Dialogue, names: &Names, link: &mut Link) {
    if packet.page().is_empty() {
        return show(None, link);
    }
    let args: Vec<&str> = packet.args().into_iter().flatten().collect();
    let text = names.resolve(&args.join("\n"));
    show(Some(Window { title: packet.page().into(), text, ..Window::default() }), link);
}

pub(super) fn wares(packet: Wares, names: &Names, link: &mut Link) {
    let item = |ware: Ware| Item {
        id: ware.index(),
        name: names.resolve(ware.name()),
        count: 1,
        price: Some(ware.price()),
        raw: kept(ware),
    };
    show(Some(Window { title: "buy".into(), items: packet.items().map(item).collect(), ..Window::default() }), link);
}

/// What a shop would pay for the bot's items, which it names only by their ids.
pub(super) fn bids(packet: Bids, link: &mut Link) {
    let item =
        |bid: Bid| Item { id: bid.item_id(), name: String::new(), count: 1, price: Some(bid.price()), raw: Vec::new() };
    show(Some(Window { title: "sell".into(), items: packet.items().map(item).collect(), ..Window::default() }), link);
}
