// Meteors in C++. README.md says what the three programs do.

#include <slotworld.hpp>

#include <algorithm>
#include <fstream>
#include <iomanip>
#include <iostream>
#include <string>

using slotworld::Commands, slotworld::Entity, slotworld::World;

namespace {

constexpr float width = 640.0F;
constexpr float height = 480.0F;

struct Pos {
    float x, y;
};
SLOTWORLD_STRUCT(Pos, x, y);

struct Vel {
    float x, y;
};
SLOTWORLD_STRUCT(Vel, x, y);

struct Ship {
    uint8_t cooldown;
};
SLOTWORLD_STRUCT(Ship, cooldown);

struct Rock {
    uint8_t hp;
    float radius;
};
SLOTWORLD_STRUCT(Rock, hp, radius);

struct Shot {
    Entity owner;
};
SLOTWORLD_STRUCT(Shot, owner);

// A rock glows for a while after a hit.
struct Hot {
    uint16_t ticks;
};
SLOTWORLD_STRUCT(Hot, ticks);

struct Hit {
    Entity rock, by;
};
SLOTWORLD_STRUCT(Hit, rock, by);

// It leads from a ship to the rock that it has hit last.
struct Aims {};

struct Input {
    bool fires;
    int32_t steer;
};
SLOTWORLD_STRUCT(Input, fires, steer);

struct Sky {
    uint64_t seed;
    uint32_t wait;
};
SLOTWORLD_STRUCT(Sky, seed, wait);

using Score = uint32_t;

slotworld::Schema make_schema() {
    slotworld::Schema schema;
    schema.component<Pos>("pos").component<Vel>("vel").component<Ship>("ship");
    schema.component<Rock>("rock", SW_TRACK).component<Shot>("shot");
    schema.sparse<Hot>("hot").event<Hit>("hit").relation<Aims>("aims", SW_EXCLUSIVE);
    schema.resource<Input>("input").resource<Sky>("sky", Sky{1, 0}).resource<Score>("score", 0);
    schema.pool("shots", 12, SW_EVICT_OLDEST, 70, Vel{0.0F, -7.0F});
    return schema;
}

void steer(World &world, Commands &commands) {
    const Input input = world.resource<Input>().value();
    world.each<Entity, const Pos, Vel, Ship>([&](Entity entity, const Pos &pos, Vel &vel, Ship &ship) {
        vel.x = vel.x * 0.9F + static_cast<float>(input.steer) * 0.6F;
        if (ship.cooldown > 0) {
            ship.cooldown--;
        } else if (input.fires) {
            ship.cooldown = 4;
            commands.spawn_from("shots", pos, Shot{entity});
        }
    });
}

void rain(World &world, Commands &commands) {
    Sky sky = world.resource<Sky>().value();
    if (sky.wait == 0) {
        sky.seed = sky.seed * 6364136223846793005U + 1;
        const auto random = [&](unsigned shift, uint64_t end) { return static_cast<float>((sky.seed >> shift) % end); };
        const Vel vel{random(32, 21) * 0.1F - 1.0F, random(40, 16) * 0.1F + 1.0F};
        commands.spawn(Pos{random(20, 640), -30.0F}, vel, Rock{3, random(48, 20) + 10.0F});
        sky.wait = 10;
    }
    sky.wait--;
    world.set_resource(sky);
}

void fly(World &world, Commands &commands) {
    world.each<Entity, Pos, const Vel>([&](Entity entity, Pos &pos, const Vel &vel) {
        pos = {std::clamp(pos.x + vel.x, 0.0F, width), pos.y + vel.y};
        if (pos.y > height + 30.0F) {
            commands.despawn(entity);
        }
    });
}

void collide(World &world, Commands &commands) {
    world.each<Entity, const Pos, const Shot>([&](Entity entity, const Pos &at, const Shot &shot) {
        world.each<Entity, const Pos, const Rock>([&](Entity other, const Pos &pos, const Rock &rock) {
            const float x = pos.x - at.x;
            const float y = pos.y - at.y;
            if (x * x + y * y < rock.radius * rock.radius) {
                world.send(Hit{other, shot.owner});
                commands.despawn(entity);
            }
        });
    });
}

void damage(World &world, Commands &commands) {
    world.each_event<Hit>([&](const Hit &hit) {
        Rock rock = world.contains(hit.rock) ? world.get<Rock>(hit.rock).value() : Rock{};
        if (rock.hp == 0) {
            return;
        }
        rock.hp--;
        world.set(hit.rock, rock);
        world.set(hit.rock, Hot{8});
        world.relate(hit.by, Aims{}, hit.rock);
        if (rock.hp == 0) {
            world.set_resource<Score>(world.resource<Score>().value() + 1);
            commands.despawn(hit.rock);
        }
    });
}

void cool(World &world, Commands &commands) {
    world.each<Entity, slotworld::With<Hot>>([&](Entity rock) {
        if (Hot hot = world.get<Hot>(rock).value(); hot.ticks-- == 0) {
            commands.remove<Hot>(rock);
        } else {
            commands.set(rock, hot);
        }
    });
}

class Game {
  public:
    Game() {
        world_.track_writes();
        world_.spawn(Pos{width / 2, height - 30.0F}, Vel{}, Ship{});
        schedule_.add<const Input, const Pos, Vel, Ship>("steer", steer).add<Sky>("rain", rain);
        schedule_.add<Pos, const Vel>("fly", fly).add<const Pos, const Shot, const Rock, Hit>("collide", collide);
        schedule_.add<const Hit, Rock, Hot, Aims, Score>("damage", damage).add<const Hot>("cool", cool);
    }

    void play(uint64_t frames, const char *save, const char *deltas) {
        slotworld::Ring ring(8);
        std::ofstream stream(deltas, std::ios::binary);
        stream.exceptions(std::ios::failbit | std::ios::badbit);
        for (uint64_t frame = 0; frame < frames; frame++) {
            ring.capture(world_, frame);
            step(true);
            ring.restore(world_, frame);
            step(false);
            print_digest();
            const slotworld::Buffer delta = ring.delta(world_, frame);
            for (unsigned shift = 0; shift < 32; shift += 8) {
                stream.put(static_cast<char>(delta.bytes().size() >> shift));
            }
            stream << delta.bytes();
            if (frame + 1 == frames / 2) {
                world_.save_file(save);
            }
        }
        stream.close();
    }

    void resume(uint64_t frames, const char *save) {
        world_.load_file(save);
        while (world_.ticks() < frames) {
            step(false);
            print_digest();
        }
    }

    void follow(const char *deltas) {
        std::ifstream stream(deltas, std::ios::binary);
        stream.exceptions(std::ios::failbit | std::ios::badbit);
        while (stream.peek() != EOF) {
            size_t size = 0;
            for (unsigned shift = 0; shift < 32; shift += 8) {
                size |= static_cast<size_t>(stream.get()) << shift;
            }
            std::string delta(size, '\0');
            stream.read(delta.data(), static_cast<std::streamsize>(size));
            world_.apply_delta(delta);
            print_digest();
        }
    }

  private:
    // A step with the input that the script has for this tick, or else with a wrong guess at it.
    void step(bool is_guess) {
        const uint64_t ticks = world_.ticks();
        world_.set_resource(Input{ticks % 100 < 90, is_guess ? 0 : static_cast<int32_t>(ticks / 40 % 3) - 1});
        schedule_.run(world_);
        world_.tick();
    }

    void print_digest() {
        std::cout << std::dec << world_.ticks() << ' ' << std::hex << std::setfill('0') << std::setw(16)
                  << world_.digest() << '\n';
    }

    slotworld::Schema schema_ = make_schema();
    World world_{schema_};
    slotworld::Schedule schedule_{schema_, 2};
};

} // namespace

int main(int count, char **arguments) try {
    const std::string command = count > 1 ? arguments[1] : "";
    if (command == "play" && count == 5) {
        Game().play(std::stoull(arguments[2]), arguments[3], arguments[4]);
    } else if (command == "resume" && count == 4) {
        Game().resume(std::stoull(arguments[2]), arguments[3]);
    } else if (command == "follow" && count == 3) {
        Game().follow(arguments[2]);
    } else {
        std::cerr << "usage: play FRAMES SAVE DELTAS | resume FRAMES SAVE | follow DELTAS\n";
        return 2;
    }
    return 0;
} catch (const std::exception &error) {
    std::cerr << error.what() << '\n';
    return 1;
}
