//! The dialogue, shop or warehouse that the bot has open.

use super::items::Appraiser;
use super::names::Names;
use super::packets::{Bid, Bids, Dialogue, Stored, Ware, Wares};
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

fn show_list(title: &str, items: Vec<Item>, link: &mut Link) {
    show(Some(Window { title: title.into(), items, ..Window::default() }), link);
}

pub(super) fn wares(packet: Wares, appraiser: Appraiser, link: &mut Link) {
    let item = |ware: Ware| Item { price: Some(ware.price()), ..appraiser.item(ware.index(), 1, kept(ware)) };
    show_list("buy", packet.items().map(item).collect(), link);
}

/// What a shop would pay for each of the bot's items, which it names only by their ids.
pub(super) fn bids(packet: Bids, link: &mut Link) {
    let item = |bid: Bid| Some(Item { price: Some(bid.price()), ..link.carried(bid.item_id()).ok()?.clone() });
    show_list("sell", packet.items().filter_map(item).collect(), link);
}

pub(super) fn stored(packet: Stored, appraiser: Appraiser, link: &mut Link) {
    let items = packet.items().map(|item| appraiser.item(item.item_id(), item.count(), kept(item)));
    show_list("retrieve", items.collect(), link);
}
