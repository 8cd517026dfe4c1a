#include "game.h"

#include <stdio.h>
#include <stdlib.h>

typedef struct {
    uint8_t cooldown;
} Ship;

typedef struct {
    sw_entity owner;
} Shot;

// A rock glows for a while after a hit.
typedef struct {
    uint16_t ticks;
} Hot;

typedef struct {
    sw_entity rock, by;
} Hit;

typedef struct {
    uint64_t seed;
    uint32_t wait;
} Sky;

bool check(sw_status status) {
    if (status < 0) {
        fprintf(stderr, "%s\n", sw_last_error());
        exit(1);
    }
    return status == SW_OK;
}

static sw_type define(sw_schema *schema, sw_type_desc desc, uint32_t flags, const void *initial) {
    sw_type type = 0;
    desc.flags = flags;
    desc.initial = initial;
    check(sw_define(schema, &desc, &type));
    return type;
}

static void define_all(Game *game, sw_schema *schema) {
    const sw_field vec2[] = {SW_FIELD(Vec2, x, SW_F32), SW_FIELD(Vec2, y, SW_F32)};
    const sw_field ship[] = {SW_FIELD(Ship, cooldown, SW_U8)};
    const sw_field rock[] = {SW_FIELD(Rock, hp, SW_U8), SW_FIELD(Rock, radius, SW_F32)};
    const sw_field shot[] = {SW_FIELD(Shot, owner, SW_ENTITY)};
    const sw_field hot[] = {SW_FIELD(Hot, ticks, SW_U16)};
    const sw_field hit[] = {SW_FIELD(Hit, rock, SW_ENTITY), SW_FIELD(Hit, by, SW_ENTITY)};
    const sw_field input[] = {SW_FIELD(Input, fires, SW_BOOL), SW_FIELD(Input, steer, SW_I32)};
    const sw_field sky[] = {SW_FIELD(Sky, seed, SW_U64), SW_FIELD(Sky, wait, SW_U32)};
    const sw_field score[] = {SW_BARE(uint32_t, SW_U32)};

    game->pos = define(schema, (sw_type_desc)SW_TYPE(SW_COMPONENT, "pos", Vec2, vec2), 0, NULL);
    game->vel = define(schema, (sw_type_desc)SW_TYPE(SW_COMPONENT, "vel", Vec2, vec2), 0, NULL);
    game->ship = define(schema, (sw_type_desc)SW_TYPE(SW_COMPONENT, "ship", Ship, ship), 0, NULL);
    game->rock = define(schema, (sw_type_desc)SW_TYPE(SW_COMPONENT, "rock", Rock, rock), SW_TRACK, NULL);
    game->shot = define(schema, (sw_type_desc)SW_TYPE(SW_COMPONENT, "shot", Shot, shot), 0, NULL);
    game->hot = define(schema, (sw_type_desc)SW_TYPE(SW_SPARSE, "hot", Hot, hot), 0, NULL);
    game->hit = define(schema, (sw_type_desc)SW_TYPE(SW_EVENT, "hit", Hit, hit), 0, NULL);
    // It leads from a ship to the rock that it has hit last.
    game->aims = define(schema, (sw_type_desc)SW_MARKER(SW_RELATION, "aims"), SW_EXCLUSIVE, NULL);
    game->input = define(schema, (sw_type_desc)SW_TYPE(SW_RESOURCE, "input", Input, input), 0, NULL);
    game->sky = define(schema, (sw_type_desc)SW_TYPE(SW_RESOURCE, "sky", Sky, sky), 0, &(Sky){1, 0});
    game->score = define(schema, (sw_type_desc)SW_TYPE(SW_RESOURCE, "score", uint32_t, score), 0, &(uint32_t){0});

    const Vec2 up = {0.0F, -7.0F};
    const sw_value start = SW_VALUE(game->vel, &up);
    const sw_pool_desc shots = {.struct_size = sizeof shots,
                                .name = "shots",
                                .limit = 12,
                                .values = &start,
                                .value_count = 1,
                                .overflow = SW_EVICT_OLDEST,
                                .lifetime = 70};
    check(sw_define_pool(schema, &shots));
}

static sw_status steer(sw_world *world, sw_commands *commands, void *user) {
    const Game *game = user;
    Input input;
    check(sw_get_resource(world, game->input, &input, sizeof input));

    const sw_term terms[] = {SW_FILTER(SW_ENTITIES, 0), SW_TERM(SW_READ, game->pos, Vec2),
                             SW_TERM(SW_WRITE, game->vel, Vec2), SW_TERM(SW_WRITE, game->ship, Ship)};
    void *columns[SW_COUNT(terms)];
    size_t rows = 0;
    sw_query query = 0;
    check(sw_query_open(world, terms, SW_COUNT(terms), &query));
    while (check(sw_query_next(world, query, columns, SW_COUNT(columns), &rows))) {
        const sw_entity *entities = columns[0];
        const Vec2 *pos = columns[1];
        Vec2 *vel = columns[2];
        Ship *ship = columns[3];
        for (size_t i = 0; i < rows; i++) {
            vel[i].x = vel[i].x * 0.9F + (float)input.steer * 0.6F;
            if (ship[i].cooldown > 0) {
                ship[i].cooldown--;
            } else if (input.fires) {
                ship[i].cooldown = 4;
                const Shot shot = {entities[i]};
                const sw_value values[] = {SW_VALUE(game->pos, &pos[i]), SW_VALUE(game->shot, &shot)};
                check(sw_queue_spawn_from(commands, "shots", values, SW_COUNT(values), NULL));
            }
        }
    }
    return SW_OK;
}

static float random_below(const Sky *sky, unsigned shift, uint64_t end) { return (float)((sky->seed >> shift) % end); }

static sw_status rain(sw_world *world, sw_commands *commands, void *user) {
    const Game *game = user;
    Sky sky;
    check(sw_get_resource(world, game->sky, &sky, sizeof sky));
    if (sky.wait == 0) {
        sky.seed = sky.seed * UINT64_C(6364136223846793005) + 1;
        const Vec2 pos = {random_below(&sky, 20, 640), -30.0F};
        const Vec2 vel = {random_below(&sky, 32, 21) * 0.1F - 1.0F, random_below(&sky, 40, 16) * 0.1F + 1.0F};
        const Rock rock = {3, random_below(&sky, 48, 20) + 10.0F};
        const sw_value values[] = {SW_VALUE(game->pos, &pos), SW_VALUE(game->vel, &vel), SW_VALUE(game->rock, &rock)};
        check(sw_queue_spawn(commands, values, SW_COUNT(values), NULL));
        sky.wait = 10;
    }
    sky.wait--;
    return sw_set_resource(world, game->sky, &sky, sizeof sky);
}

static sw_status fly(sw_world *world, sw_commands *commands, void *user) {
    const Game *game = user;
    const sw_term terms[] = {SW_FILTER(SW_ENTITIES, 0), SW_TERM(SW_WRITE, game->pos, Vec2),
                             SW_TERM(SW_READ, game->vel, Vec2)};
    void *columns[SW_COUNT(terms)];
    size_t rows = 0;
    sw_query query = 0;
    check(sw_query_open(world, terms, SW_COUNT(terms), &query));
    while (check(sw_query_next(world, query, columns, SW_COUNT(columns), &rows))) {
        const sw_entity *entities = columns[0];
        Vec2 *pos = columns[1];
        const Vec2 *vel = columns[2];
        for (size_t i = 0; i < rows; i++) {
            const float x = pos[i].x + vel[i].x;
            pos[i] = (Vec2){x < 0.0F ? 0.0F : (x > WIDTH ? WIDTH : x), pos[i].y + vel[i].y};
            if (pos[i].y > HEIGHT + 30.0F) {
                check(sw_queue_despawn(commands, sw_target_of(entities[i])));
            }
        }
    }
    return SW_OK;
}

// Lets one shot hit each rock that it is inside.
static void strike(const Game *game, sw_world *world, sw_commands *commands, sw_entity entity, Vec2 at, Shot shot) {
    const sw_term terms[] = {SW_FILTER(SW_ENTITIES, 0), SW_TERM(SW_READ, game->pos, Vec2),
                             SW_TERM(SW_READ, game->rock, Rock)};
    void *columns[SW_COUNT(terms)];
    size_t rows = 0;
    sw_query query = 0;
    check(sw_query_open(world, terms, SW_COUNT(terms), &query));
    while (check(sw_query_next(world, query, columns, SW_COUNT(columns), &rows))) {
        const sw_entity *entities = columns[0];
        const Vec2 *pos = columns[1];
        const Rock *rock = columns[2];
        for (size_t i = 0; i < rows; i++) {
            const Vec2 gap = {pos[i].x - at.x, pos[i].y - at.y};
            if (gap.x * gap.x + gap.y * gap.y < rock[i].radius * rock[i].radius) {
                const Hit hit = {entities[i], shot.owner};
                check(sw_send(world, game->hit, &hit, sizeof hit));
                check(sw_queue_despawn(commands, sw_target_of(entity)));
            }
        }
    }
}

static sw_status collide(sw_world *world, sw_commands *commands, void *user) {
    const Game *game = user;
    const sw_term terms[] = {SW_FILTER(SW_ENTITIES, 0), SW_TERM(SW_READ, game->pos, Vec2),
                             SW_TERM(SW_READ, game->shot, Shot)};
    void *columns[SW_COUNT(terms)];
    size_t rows = 0;
    sw_query query = 0;
    check(sw_query_open(world, terms, SW_COUNT(terms), &query));
    while (check(sw_query_next(world, query, columns, SW_COUNT(columns), &rows))) {
        const sw_entity *entities = columns[0];
        const Vec2 *pos = columns[1];
        const Shot *shot = columns[2];
        for (size_t i = 0; i < rows; i++) {
            strike(game, world, commands, entities[i], pos[i], shot[i]);
        }
    }
    return SW_OK;
}

static sw_status damage(sw_world *world, sw_commands *commands, void *user) {
    const Game *game = user;
    uint32_t score = 0;
    check(sw_get_resource(world, game->score, &score, sizeof score));
    Hit hit;
    for (size_t i = 0; check(sw_event(world, game->hit, i, &hit, sizeof hit)); i++) {
        Rock rock;
        // The rock may have gone since the hit.
        const sw_status found = sw_get(world, hit.rock, game->rock, &rock, sizeof rock);
        if (found == SW_ERROR_STALE || !check(found) || rock.hp == 0) {
            continue;
        }
        rock.hp--;
        check(sw_set(world, hit.rock, game->rock, &rock, sizeof rock));
        check(sw_set(world, hit.rock, game->hot, &(Hot){8}, sizeof(Hot)));
        check(sw_relate(world, hit.by, game->aims, hit.rock, NULL, 0));
        if (rock.hp == 0) {
            score++;
            check(sw_queue_despawn(commands, sw_target_of(hit.rock)));
        }
    }
    return sw_set_resource(world, game->score, &score, sizeof score);
}

static sw_status cool(sw_world *world, sw_commands *commands, void *user) {
    const Game *game = user;
    const sw_term terms[] = {SW_FILTER(SW_ENTITIES, 0), SW_FILTER(SW_WITH, game->hot)};
    void *columns[SW_COUNT(terms)];
    size_t rows = 0;
    sw_query query = 0;
    check(sw_query_open(world, terms, SW_COUNT(terms), &query));
    while (check(sw_query_next(world, query, columns, SW_COUNT(columns), &rows))) {
        const sw_entity *rocks = columns[0];
        for (size_t i = 0; i < rows; i++) {
            Hot hot;
            check(sw_get(world, rocks[i], game->hot, &hot, sizeof hot));
            if (hot.ticks-- == 0) {
                check(sw_queue_remove(commands, sw_target_of(rocks[i]), game->hot));
            } else {
                check(sw_queue_set(commands, sw_target_of(rocks[i]), game->hot, &hot, sizeof hot));
            }
        }
    }
    return SW_OK;
}

// The lists of what a system reads and writes end in 0.
static void add(Game *game, const char *name, sw_system_fn run, const sw_type *reads, const sw_type *writes) {
    sw_system_desc desc = {
        .struct_size = sizeof desc, .name = name, .run = run, .user = game, .reads = reads, .writes = writes};
    while (reads[desc.read_count] != 0) {
        desc.read_count++;
    }
    while (writes[desc.write_count] != 0) {
        desc.write_count++;
    }
    check(sw_schedule_add(game->schedule, &desc));
}

void game_start(Game *game) {
    sw_schema *schema = NULL;
    check(sw_schema_new(SW_ABI_VERSION, &schema));
    define_all(game, schema);
    check(sw_world_new(schema, &game->world));
    check(sw_schedule_new(schema, 1, &game->schedule));
    sw_schema_free(schema);

    add(game, "steer", steer, (sw_type[]){game->input, game->pos, 0}, (sw_type[]){game->vel, game->ship, 0});
    add(game, "rain", rain, (sw_type[]){0}, (sw_type[]){game->sky, 0});
    add(game, "fly", fly, (sw_type[]){game->vel, 0}, (sw_type[]){game->pos, 0});
    add(game, "collide", collide, (sw_type[]){game->pos, game->shot, game->rock, 0}, (sw_type[]){game->hit, 0});
    add(game, "damage", damage, (sw_type[]){game->hit, 0},
        (sw_type[]){game->rock, game->hot, game->aims, game->score, 0});
    add(game, "cool", cool, (sw_type[]){game->hot, 0}, (sw_type[]){0});

    const Vec2 pos = {WIDTH / 2, HEIGHT - 30.0F};
    const Vec2 vel = {0.0F, 0.0F};
    const Ship ship = {0};
    const sw_value values[] = {SW_VALUE(game->pos, &pos), SW_VALUE(game->vel, &vel), SW_VALUE(game->ship, &ship)};
    check(sw_track_writes(game->world));
    check(sw_spawn(game->world, values, SW_COUNT(values), NULL));
}

void game_step(Game *game, Input input) {
    check(sw_set_resource(game->world, game->input, &input, sizeof input));
    check(sw_schedule_run(game->schedule, game->world, NULL));
    check(sw_tick(game->world));
}

void game_end(Game *game) {
    sw_schedule_free(game->schedule);
    sw_world_free(game->world);
}
