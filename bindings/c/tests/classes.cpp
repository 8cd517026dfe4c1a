// The C++ header: its declarations, its typed queries, and what happens to exceptions.

#include <slotworld.hpp>

#include <iostream>

using namespace slotworld;

// As in a maths library, this is no aggregate, and is declared from outside its namespace.
namespace maths {
struct Vec2 {
    Vec2() = default;
    Vec2(float across, float down) : x(across), y(down) {}
    union {
        float x, u;
    };
    float y;
};
} // namespace maths
SLOTWORLD_STRUCT(maths::Vec2, x, y);

namespace {

void expect_at(int line, bool holds, const char *what) {
    if (!holds) {
        std::cerr << "classes.cpp:" << line << ": " << what << '\n';
        std::exit(1);
    }
}

template <class Work> bool fails(sw_status status, const char *words, Work work) {
    try {
        work();
    } catch (const Error &error) {
        return error.status() == status && std::string_view(error.what()).find(words) != std::string_view::npos;
    }
    return false;
}

struct Thrown {
    int number;
};

template <class Work> int thrown_by(Work work) {
    try {
        work();
    } catch (const Thrown &thrown) {
        return thrown.number;
    }
    return 0;
}

#define EXPECT(...) expect_at(__LINE__, (__VA_ARGS__), #__VA_ARGS__)

struct Pos {
    float x, y;
};
SLOTWORLD_STRUCT(Pos, x, y);

enum class Mood : int16_t { calm, angry = -3 };

struct alignas(32) Unit {
    Mood mood;
    maths::Vec2 home;
    std::array<Entity, 2> friends;
    int8_t grid[2][3];
    bool isBrave;
};
SLOTWORLD_STRUCT_AS(Unit, "mood, home, friends, grid, is_brave", mood, home, friends, grid, isBrave);

struct Wall {};
struct Wet {};
struct Likes {};
using Hp = int32_t;
using Noise = uint8_t;

#ifdef FORGETS_A_FIELD
struct Forgetful {
    int32_t gold;
    bool is_rich, is_happy;
#ifdef HAS_A_CONSTRUCTOR
    Forgetful() : gold(9), is_rich(false), is_happy(true) {}
#endif
};
SLOTWORLD_STRUCT(Forgetful, gold, is_rich);
void define_forgetful() { Schema().component<Forgetful>("forgetful"); }
#endif

Schema make_schema() {
    Schema schema;
    schema.component<Pos>("pos").component<Unit>("unit").component<Wall>("wall").component<Hp>("hp", SW_TRACK);
    schema.sparse<Wet>("wet").relation<Likes>("likes").event<Noise>("noise").resource<double>("wind", 0.5);
    schema.pool("walls", 1, SW_REFUSE, 0, Wall{});
    return schema;
}

void a_declaration_gives_the_shape_of_the_rust_type(const Schema &schema, World &world) {
    const Entity other = world.spawn();
    const Entity entity = world.spawn(Unit{Mood::angry, {1, 2}, {other, Entity{}}, {{1, 2, 3}, {4, 5, 6}}, true});
    const Buffer text = schema.to_text(world.save());
    EXPECT(text.bytes().find(
               "{mood:i16,home:{x:f32,y:f32},friends:(entity,entity),grid:((i8,i8,i8),(i8,i8,i8)),is_brave:bool}") !=
           std::string_view::npos);

    const auto handles = world.merge(world.save_entities({other, entity}));
    const Unit copy = world.get<Unit>(handles.at(entity)).value();
    EXPECT(copy.friends[0] == handles.at(other) && copy.friends[1] == Entity{} && copy.grid[1][2] == 6);
    world.each<const Unit>([](const Unit &unit) { EXPECT(reinterpret_cast<uintptr_t>(&unit) % 32 == 0); });

    World later(schema);
    later.load(schema.from_text(text));
    EXPECT(later.get<Unit>(entity).value().mood == Mood::angry && later.resource<double>() == 0.5);
    EXPECT(!later.diff(world).empty());
}

void an_old_save_is_read_by_name(const Schema & /*schema*/, World &world) {
    const Entity entity = world.spawn(Pos{1, 2}, Hp{7});
    Schema later;
    later.component<maths::Vec2>("place").component<int64_t>("hp", Version{2}).migration_by_name("hp", 1);
    later.renamed("pos", "place").dropped("wind");
    check(sw_schema_dropped_pool(later.get(), "walls"));
    World updated(later);
    updated.load(world.save());
    EXPECT(updated.get<maths::Vec2>(entity).value().y == 2 && updated.get<int64_t>(entity) == 7);
}

void each_gives_an_argument_for_each_term_that_has_one(const Schema & /*schema*/, World &world) {
    const Entity hurt = world.spawn(Pos{1, 0}, Hp{3});
    const Entity hidden = world.spawn(Pos{10, 0});
    world.spawn(Pos{100, 0}, Wall{});
    world.disable(hidden);
    world.set(hurt, Wet{});

    float sum = 0;
    world.each<Without<Wall>, const Pos, IncludeDisabled, Maybe<Hp>, Entity>(
        [&](const Pos &pos, Hp *hp, Entity entity) {
            sum += pos.x;
            EXPECT((hp != nullptr) == (entity == hurt));
        });
    world.each<With<Wet>, Hp>([](Hp &hp) { hp++; });
    EXPECT(sum == 11 && world.get<Hp>(hurt) == 4 && !world.get<Hp>(hidden) && world.has<Wet>(hurt));

    const std::vector<Pos> many(1000, Pos{1, 1});
    world.spawn_many(many.size(), many.data());
    size_t visited = 0;
    world.each<Entity, With<Pos>>([&](Entity entity) { visited += size_t{world.contains(entity)}; });
    EXPECT(visited == 1002 && world.count() == 1003);
}

void mistakes_throw_and_close_the_loop(const Schema &schema, World &world) {
    const Entity entity = world.spawn(Pos{});
    EXPECT(fails(SW_ERROR_LOCKED, "query", [&] { world.each<Entity>([&](Entity it) { world.despawn(it); }); }));
    world.despawn(entity);
    EXPECT(fails(SW_ERROR_STALE, "", [&] { world.set(entity, Pos{}); }));
    EXPECT(fails(SW_ERROR_ARGUMENT, "set it on an entity", [&] { world.spawn(Wet{}); }));
    EXPECT(fails(SW_ERROR_ARGUMENT, "system `peek` failed: `pos`", [&] {
        Schedule(schema).add<>("peek", [](World &own, Commands &) { own.each<Pos>([](Pos &) {}); }).run(world);
    }));
    EXPECT(fails(SW_ERROR_ARGUMENT, "Vec2", [&] { world.spawn(maths::Vec2{0, 0}); }));
    EXPECT(fails(SW_ERROR_SCHEMA, "`vel`", [] { Schema().component<Pos>("pos").component<Pos>("vel"); }));
    EXPECT(world.spawn_from("walls") && !world.spawn_from("walls"));

    World moved(schema);
    const World owner = std::move(moved);
    // NOLINTNEXTLINE(bugprone-use-after-move,clang-analyzer-cplusplus.Move)
    EXPECT(fails(SW_ERROR_NULL, "", [&] { moved.spawn(Pos{}); }) && owner.count() == 0);
}

void an_entity_that_is_not_alive_has_nothing(const Schema & /*schema*/, World &world) {
    const Entity alive = world.spawn();
    const Entity dead = world.spawn(Pos{});
    world.despawn(dead);
    for (const Entity it : {dead, Entity{}}) {
        EXPECT(!world.get<Pos>(it) && !world.has<Pos>(it) && !world.is_enabled(it) && !world.contains(it));
        EXPECT(!world.parent(it) && !world.lifetime(it) && !world.edge<Likes>(alive, it));
        EXPECT(world.children(it).empty() && world.targets<Likes>(it).empty() && world.sources<Likes>(it).empty());
    }
}

struct Before {
    int16_t hp, slots[2];
};
SLOTWORLD_STRUCT(Before, hp, slots);

struct After {
    int8_t health;
    int16_t slots[4];
};
SLOTWORLD_STRUCT_AS(After, "health/hp, slots", health, slots);

void a_field_is_renamed_narrowed_and_lengthened(const Schema & /*schema*/, World & /*world*/) {
    World old(Schema().component<Before>("bag"));
    const Entity bag = old.spawn(Before{7, {1, 2}});
    World unmigrated(Schema().component<After>("bag"));
    EXPECT(fails(SW_ERROR_DATA, "\"new/old\"", [&] { unmigrated.load(old.save()); }));

    World world(Schema().component<After>("bag", Version{2}).migration_by_name("bag", 1));
    world.load(old.save());
    const After after = world.get<After>(bag).value();
    EXPECT(after.health == 7 && after.slots[1] == 2 && after.slots[3] == 0);
    old.set(bag, Before{300, {}});
    EXPECT(fails(SW_ERROR_DATA, "must hold each saved value", [&] { world.load(old.save()); }));
}

struct OldSlot {
    uint8_t count;
};
SLOTWORLD_STRUCT(OldSlot, count);
struct OldUnit {
    int32_t hp;
    OldSlot slots[40];
};
SLOTWORLD_STRUCT(OldUnit, hp, slots);

// As in many maths libraries, its constructor sets nothing.
struct Unset {
    Unset() {} // NOLINT(modernize-use-equals-default,clang-analyzer-optin.cplusplus.UninitializedObject)
    float parts[8];
};
SLOTWORLD_STRUCT(Unset, parts);
struct NewSlot {
    uint8_t count = 1;
    bool is_open = true;
};
SLOTWORLD_STRUCT(NewSlot, count, is_open);
struct NewUnit {
    int32_t hp = 100;
    float speed = 1.5F;
    Unset aim;
    NewSlot slots[50];
};
SLOTWORLD_STRUCT(NewUnit, hp, speed, aim, slots);

void a_new_field_starts_with_its_initialiser(const Schema & /*schema*/, World & /*world*/) {
    World old(Schema().component<OldUnit>("unit").resource<OldSlot>("purse", OldSlot{9}));
    const Entity entity = old.spawn(OldUnit{7, {{3}}});
    World world(Schema().component<NewUnit>("unit").resource<NewSlot>("purse", NewSlot{2, false}));
    world.load(old.save());
    const NewUnit unit = world.get<NewUnit>(entity).value();
    EXPECT(unit.hp == 7 && unit.speed == 1.5F && unit.aim.parts[0] == 0 && unit.aim.parts[7] == 0);
    EXPECT(unit.slots[0].count == 3 && unit.slots[39].count == 0 && unit.slots[39].is_open);
    EXPECT(unit.slots[40].count == 1 && unit.slots[49].is_open);
    const NewSlot purse = world.resource<NewSlot>().value();
    EXPECT(purse.count == 9 && !purse.is_open);
}

void an_exception_in_a_system_comes_out_of_run(const Schema &schema, World &world) {
    for (const uint32_t threads : {1U, 2U}) {
        int round = 0;
        Schedule schedule(schema, threads);
        schedule.add<Pos>(
            "first", [&](World &own, Commands &) { own.each<Pos>([&](Pos &) { round == 0 ? throw Thrown{1} : 0; }); });
        schedule.add<Hp>("second", [&](World &, Commands &) { round < 2 ? throw Thrown{2} : 0; });
        world.spawn(Pos{});
        for (const int expected : {1, 2, 0}) {
            EXPECT(thrown_by([&] { schedule.run(world); }) == expected);
            round++;
        }
    }
}

void commands_apply_in_order_at_a_flush(const Schema &schema, World &world) {
    const Entity parent = world.spawn(Hp{1});
    const Prefab prefab(schema, world.save_entities({parent}));
    Schedule schedule(schema);
    schedule.add<>("build", [&](World &, Commands &commands) {
        const Target child = commands.spawn_prefab(prefab, Pos{5, 5});
        commands.set_parent(child, parent);
        commands.relate(parent, Likes{}, child);
        commands.set_lifetime(child, 9);
        commands.send(Noise{3});
    });
    schedule.flush().add_whole_world("look", [&](World &own) {
        const Entity child = own.children(parent).at(0);
        EXPECT(own.targets<Likes>(parent).at(0) == child && own.parent(child) == parent && own.lifetime(child) == 9U);
        own.tick();
    });
    EXPECT(schedule.run(world) == 0 && world.changes<Hp>(SW_ADDED).size() == 2);
    int heard = 0;
    world.each_event<Noise>([&](Noise noise) { heard += noise; });
    EXPECT(heard == 3);
}

void followers_see_a_rollback(const Schema & /*schema*/, World &world) {
    Ring ring(4);
    Observer<With<Hp>> observer(world);
    Watcher<Hp> watcher(world);
    const Entity kept = world.spawn(Hp{1});
    ring.capture(world, 0);
    const Entity guess = world.spawn(Hp{2});
    world.set(kept, Hp{5});
    observer.update(world, [&](Entity entity, uint32_t what) { EXPECT(what == SW_APPEARED && world.has<Hp>(entity)); });
    EXPECT(fails(SW_ERROR_LOCKED, "only read",
                 [&] { watcher.update(world, [&](Entity, const Hp *, const Hp *) { world.clear(); }); }));

    ring.restore(world, 0);
    std::vector<Entity> vanished;
    observer.update(world,
                    [&](Entity entity, uint32_t what) { vanished.push_back(what == SW_VANISHED ? entity : Entity{}); });
    int change = 0;
    watcher.update(
        world, [&](Entity, const Hp *before, const Hp *after) { change += (after != nullptr ? *after : 0) - *before; });
    EXPECT(vanished == std::vector{guess} && change == -6);
}

void a_replayed_noise_is_heard_once(const Schema &schema, World &world) {
    Ring ring(4);
    Effects<Noise> noises(world);
    std::string heard;
    const auto play = [&](std::initializer_list<Noise> sent, uint64_t confirmed) {
        for (const Noise noise : sent) {
            world.send(noise);
            world.tick();
        }
        noises.update(world, confirmed, [&](uint32_t what, const Noise &noise, uint64_t id, uint64_t tick) {
            const char *sign = what == SW_CONFIRMED ? " !" : " -";
            heard += (what == SW_HAPPENED ? " +" : sign) + std::to_string(noise) + '#' + std::to_string(id) + '@' +
                     std::to_string(tick);
        });
    };
    ring.capture(world, 0);
    play({7, 8}, 0);
    ring.restore(world, 0);
    play({7, 9}, 1);
    EXPECT(heard == " +7#0@1 +8#1@2 -8#1@2 +9#2@2 !7#0@1");

    World other(schema);
    EXPECT(fails(SW_ERROR_ARGUMENT, "another world", [&] { noises.reserve(other, 1); }));
    EXPECT(fails(SW_ERROR_ARGUMENT, "another world", [&] { noises.update(other, 0, [](auto...) {}); }));
    EXPECT(fails(SW_ERROR_TOO_LARGE, "", [&] { noises.reserve(world, SIZE_MAX); }));
    EXPECT(fails(SW_ERROR_ARGUMENT, "an event", [&] { Effects<Hp>{world}; }));
}

void the_step_check_names_a_system_with_a_counter_of_its_own(const Schema &schema, World &world) {
    int counter = 0;
    int stride = 0;
    Schedule schedule(schema, 2);
    schedule.add<Hp>("count", [&](World &own, Commands &) { own.each<Hp>([&](Hp &hp) { hp += counter += stride; }); });
    const auto step = [&](World &own) {
        schedule.run(own);
        own.tick();
    };
    world.spawn(Hp{0});
    EXPECT(world.check_step(step).empty() && world.ticks() == 1);
    stride = 1;
    EXPECT(world.check_step(step).find("`count`") != std::string::npos);
    EXPECT(thrown_by([&] { return world.check_step([](World &) { throw Thrown{4}; }); }) == 4);
}

} // namespace

int main() try {
    const auto tests = {
        a_declaration_gives_the_shape_of_the_rust_type,
        an_old_save_is_read_by_name,
        each_gives_an_argument_for_each_term_that_has_one,
        mistakes_throw_and_close_the_loop,
        an_entity_that_is_not_alive_has_nothing,
        a_field_is_renamed_narrowed_and_lengthened,
        a_new_field_starts_with_its_initialiser,
        an_exception_in_a_system_comes_out_of_run,
        commands_apply_in_order_at_a_flush,
        followers_see_a_rollback,
        a_replayed_noise_is_heard_once,
        the_step_check_names_a_system_with_a_counter_of_its_own,
    };
    for (const auto test : tests) {
        const Schema schema = make_schema();
        World world(schema);
        test(schema, world);
    }
    std::cout << tests.size() << " tests of the C++ classes have passed\n";
    return 0;
} catch (const std::exception &error) {
    std::cerr << error.what() << '\n';
    return 1;
}
