//! A Minecraft 1.20.1 server in which any line of chat opens a six-row menu. It prints each click that valence accepts.

mod network;

use valence::ServerSettings;
use valence::inventory::ClickSlotEvent;
use valence::message::ChatMessageEvent;
use valence::nbt::compound;
use valence::prelude::*;

fn main() {
    let arrivals = network::listen().expect("cannot listen on loopback");
    App::new()
        .insert_resource(ServerSettings { compression_threshold: None, ..Default::default() })
        .add_plugins(DefaultPlugins)
        .insert_non_send_resource(arrivals)
        .add_systems(Startup, make_world)
        .add_systems(PreUpdate, network::admit.in_set(valence::client::SpawnClientsSet))
        .add_systems(Update, (place_players, open_menus, (print_clicks, print_departures).chain()))
        .run();
}

fn make_world(
    mut commands: Commands,
    server: Res<Server>,
    dimensions: Res<DimensionTypeRegistry>,
    biomes: Res<BiomeRegistry>,
) {
    let mut layer = LayerBundle::new(ident!("overworld"), &dimensions, &biomes, &server);
    layer.chunk.insert_chunk([0, 0], UnloadedChunk::new());
    layer.chunk.set_block([8, 63, 8], BlockState::STONE);
    commands.spawn(layer);
}

fn place_players(
    mut players: Query<(&mut EntityLayerId, &mut VisibleChunkLayer, &mut Position), Added<Client>>,
    layers: Query<Entity, With<ChunkLayer>>,
) {
    for (mut layer, mut visible_layer, mut position) in &mut players {
        layer.0 = layers.single();
        visible_layer.0 = layers.single();
        position.set([8.5, 64.0, 8.5]);
    }
}

fn open_menus(mut commands: Commands, mut requests: EventReader<ChatMessageEvent>) {
    for request in requests.iter() {
        let name = compound! { "display" => compound! { "Name" => r#"{"text":"Survival"}"# } };
        let mut menu = Inventory::with_title(InventoryKind::Generic9x6, "Servers");
        menu.set_slot(0, ItemStack::new(ItemKind::Stone, 9, None));
        menu.set_slot(49, ItemStack::new(ItemKind::Compass, 1, Some(name)));
        let menu = commands.spawn(menu).id();
        commands.entity(request.client).insert(OpenInventory::new(menu));
    }
}

fn print_clicks(mut clicks: EventReader<ClickSlotEvent>) {
    for click in clicks.iter() {
        let held = click.carried_item.as_ref().map(|stack| format!("{} {}", stack.count(), stack.item.to_str()));
        println!("clicked {}, holding {}", click.slot_id, held.as_deref().unwrap_or("nothing"));
    }
}

fn print_departures(mut departures: RemovedComponents<Client>) {
    for _ in departures.iter() {
        println!("left");
    }
}
