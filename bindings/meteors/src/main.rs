//! Meteors in Rust. README.md says what the three programs do.

use serde::{Deserialize, Serialize};
use slotworld::{RelationsMut, WithSparse, prelude::*};
use std::{env, error::Error, fs};

type Outcome<T = ()> = Result<T, Box<dyn Error + Send + Sync>>;

const WIDTH: f32 = 640.0;
const HEIGHT: f32 = 480.0;
const SHOTS: PoolId = PoolId::new("shots");

#[derive(Clone, Copy, Serialize, Deserialize)]
struct Pos {
    x: f32,
    y: f32,
}

#[derive(Clone, Serialize, Deserialize)]
struct Vel {
    x: f32,
    y: f32,
}

#[derive(Clone, Serialize, Deserialize)]
struct Ship {
    cooldown: u8,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
struct Rock {
    hp: u8,
    radius: f32,
}

#[derive(Clone, Serialize, Deserialize)]
struct Shot {
    owner: Entity,
}

/// A rock glows for a while after a hit.
#[derive(Clone, Serialize, Deserialize)]
struct Hot {
    ticks: u16,
}

#[derive(Clone, Serialize, Deserialize)]
struct Hit {
    rock: Entity,
    by: Entity,
}

/// It leads from a ship to the rock that it has hit last.
#[derive(Clone, Serialize, Deserialize)]
struct Aims;

#[derive(Clone, Serialize, Deserialize)]
struct Input {
    fires: bool,
    steer: i32,
}

#[derive(Clone, Serialize, Deserialize)]
struct Sky {
    seed: u64,
    wait: u32,
}

#[derive(Clone, Serialize, Deserialize)]
struct Score(u32);

fn schema() -> Schema {
    Schema::new()
        .component::<Pos>("pos")
        .component::<Vel>("vel")
        .component::<Ship>("ship")
        .component::<Rock>("rock")
        .component::<Shot>("shot")
        .sparse::<Hot>("hot")
        .event::<Hit>("hit")
        .relation::<Aims>("aims")
        .resource::<Input>("input")
        .resource::<Sky>("sky")
        .resource::<Score>("score")
        .set_up(|world| {
            world.track::<Rock>();
            world.add_relation(Relation::<Aims>::new().exclusive())?;
            world.insert_resource(Sky { seed: 1, wait: 0 });
            world.insert_resource(Score(0));
            let shots = EntityPool::new("shots", 12).overflow(Overflow::EvictOldest).lifetime(70);
            world.add_pool(shots.with(Vel { x: 0.0, y: -7.0 })).map(drop)
        })
}

fn steer(input: Res<Input>, mut ships: Query<(Entity, &Pos, &mut Vel, &mut Ship)>, mut commands: Commands) {
    for (entity, pos, vel, ship) in &mut ships {
        vel.x = vel.x * 0.9 + input.steer as f32 * 0.6;
        if ship.cooldown > 0 {
            ship.cooldown -= 1;
        } else if input.fires {
            ship.cooldown = 4;
            commands.spawn_from(SHOTS, (*pos, Shot { owner: entity }));
        }
    }
}

fn rain(mut sky: ResMut<Sky>, mut commands: Commands) {
    if sky.wait == 0 {
        sky.seed = sky.seed.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        let random = |shift: u32, end: u64| ((sky.seed >> shift) % end) as f32;
        let vel = Vel { x: random(32, 21) * 0.1 - 1.0, y: random(40, 16) * 0.1 + 1.0 };
        commands.spawn((
            Pos { x: random(20, 640), y: -30.0 },
            vel,
            Rock { hp: 3, radius: random(48, 20) + 10.0 },
        ));
        sky.wait = 10;
    }
    sky.wait -= 1;
}

fn fly(mut all: Query<(Entity, &mut Pos, &Vel)>, mut commands: Commands) {
    for (entity, pos, vel) in &mut all {
        (pos.x, pos.y) = ((pos.x + vel.x).clamp(0.0, WIDTH), pos.y + vel.y);
        if pos.y > HEIGHT + 30.0 {
            commands.despawn(entity);
        }
    }
}

fn collide(
    shots: Query<(Entity, &Pos, &Shot)>,
    rocks: Query<(Entity, &Pos, &Rock)>,
    mut hits: EventWriter<Hit>,
    mut commands: Commands,
) {
    for (entity, at, shot) in &shots {
        for (rock, pos, Rock { radius, .. }) in &rocks {
            let (x, y) = (pos.x - at.x, pos.y - at.y);
            if x * x + y * y < radius * radius {
                hits.send(Hit { rock, by: shot.owner });
                commands.despawn(entity);
            }
        }
    }
}

fn damage(
    hits: EventReader<Hit>,
    mut rocks: Query<&mut Rock>,
    (mut hot, mut aims): (SparseMut<Hot>, RelationsMut<Aims>),
    mut score: ResMut<Score>,
    mut commands: Commands,
) -> Outcome {
    for hit in hits {
        let Some(rock) = rocks.get_mut(hit.rock).filter(|rock| rock.hp > 0) else { continue };
        rock.hp -= 1;
        hot.insert(hit.rock, Hot { ticks: 8 })?;
        aims.relate(hit.by, Aims, hit.rock)?;
        if rock.hp == 0 {
            score.0 += 1;
            commands.despawn(hit.rock);
        }
    }
    Ok(())
}

fn cool(rocks: Query<Entity, WithSparse<Hot>>, hot: Sparse<Hot>, mut commands: Commands) {
    for rock in &rocks {
        match hot.get(rock).map_or(0, |hot| hot.ticks) {
            0 => commands.remove::<Hot>(rock),
            ticks => commands.insert_sparse(rock, Hot { ticks: ticks - 1 }),
        }
    }
}

struct Game {
    schema: Schema,
    world: World,
    schedule: Schedule,
}

impl Game {
    fn new() -> Outcome<Self> {
        let (schema, mut schedule) = (schema(), Schedule::new());
        let mut world = schema.new_world()?;
        world.track_writes();
        world.spawn((Pos { x: WIDTH / 2.0, y: HEIGHT - 30.0 }, Vel { x: 0.0, y: 0.0 }, Ship { cooldown: 0 }));
        schedule.add(steer).add(rain).add(fly).add(collide).add(damage).add(cool);
        Ok(Self { schema, world, schedule })
    }

    /// A step with the input that the script has for this tick, or else with a wrong guess at it.
    fn step(&mut self, is_guess: bool) -> Outcome {
        let ticks = self.world.ticks();
        let steer = if is_guess { 0 } else { (ticks / 40 % 3) as i32 - 1 };
        self.world.insert_resource(Input { fires: ticks % 100 < 90, steer });
        self.schedule.run(&mut self.world)?;
        self.world.tick();
        Ok(())
    }

    fn print_digest(&mut self) -> Outcome {
        println!("{} {:016x}", self.world.ticks(), self.schema.digest(&mut self.world)?);
        Ok(())
    }

    fn play(&mut self, frames: u64, save: &str, deltas: &str) -> Outcome {
        let (mut ring, mut delta, mut stream) = (CheckpointRing::new(8), Vec::new(), Vec::new());
        for frame in 0..frames {
            ring.capture(&self.schema, &self.world, frame)?;
            self.step(true)?;
            ring.restore(&self.schema, &mut self.world, frame)?;
            self.step(false)?;
            self.print_digest()?;
            self.schema.delta_into(ring.get_mut(frame).ok_or("no frame")?, &mut self.world, &mut delta)?;
            stream.extend(u32::try_from(delta.len())?.to_le_bytes().iter().chain(&delta));
            if frame + 1 == frames / 2 {
                self.schema.save_file(&self.world, save)?;
            }
        }
        Ok(fs::write(deltas, stream)?)
    }

    fn resume(&mut self, frames: u64, save: &str) -> Outcome {
        self.schema.load_file(&mut self.world, save)?;
        (self.world.ticks()..frames).try_for_each(|_| self.step(false).and_then(|()| self.print_digest()))
    }

    fn follow(&mut self, mut stream: &[u8]) -> Outcome {
        while let Some((len, rest)) = stream.split_first_chunk() {
            let delta;
            (delta, stream) =
                rest.split_at_checked(u32::from_le_bytes(*len) as usize).ok_or("the deltas end early")?;
            self.schema.apply_delta(&mut self.world, delta)?;
            self.print_digest()?;
        }
        Ok(())
    }
}

fn main() -> Outcome {
    let (arguments, mut game) = (Vec::from_iter(env::args()), Game::new()?);
    match Vec::from_iter(arguments.iter().skip(1).map(String::as_str))[..] {
        ["play", frames, save, deltas] => game.play(frames.parse()?, save, deltas),
        ["resume", frames, save] => game.resume(frames.parse()?, save),
        ["follow", deltas] => game.follow(&fs::read(deltas)?),
        _ => Err("usage: play FRAMES SAVE DELTAS | resume FRAMES SAVE | follow DELTAS".into()),
    }
}
