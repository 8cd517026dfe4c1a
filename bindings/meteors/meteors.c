// Meteors in C, played by a script. README.md says what the three programs do.

#include "game.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void expect_file(bool has_worked, const char *path) {
    if (!has_worked) {
        fprintf(stderr, "%s cannot be read or written in full\n", path);
        exit(1);
    }
}

static uint64_t ticks_of(const Game *game) {
    uint64_t ticks = 0;
    check(sw_ticks(game->world, &ticks));
    return ticks;
}

// A step with the input that the script has for this tick, or else with a wrong guess at it.
static void step(Game *game, bool is_guess) {
    const uint64_t ticks = ticks_of(game);
    game_step(game, (Input){ticks % 100 < 90, is_guess ? 0 : (int32_t)(ticks / 40 % 3) - 1});
}

static void print_digest(const Game *game) {
    uint64_t digest = 0;
    check(sw_digest(game->world, &digest));
    printf("%" PRIu64 " %016" PRIx64 "\n", ticks_of(game), digest);
}

static void play(Game *game, uint64_t frames, const char *save, const char *deltas) {
    sw_ring *ring = NULL;
    sw_buffer *delta = NULL;
    check(sw_ring_new(8, &ring));
    check(sw_buffer_new(&delta));
    FILE *stream = fopen(deltas, "wb");
    expect_file(stream != NULL, deltas);
    for (uint64_t frame = 0; frame < frames; frame++) {
        check(sw_ring_capture(ring, game->world, frame));
        step(game, true);
        check(sw_ring_restore(ring, game->world, frame));
        step(game, false);
        print_digest(game);

        const char *bytes = NULL;
        size_t size = 0;
        check(sw_delta(ring, game->world, frame, delta));
        check(sw_buffer_data(delta, &bytes, &size));
        const uint8_t head[] = {(uint8_t)size, (uint8_t)(size >> 8), (uint8_t)(size >> 16), (uint8_t)(size >> 24)};
        expect_file(fwrite(head, sizeof head, 1, stream) == 1 && fwrite(bytes, size, 1, stream) == 1, deltas);
        if (frame + 1 == frames / 2) {
            check(sw_save_file(game->world, save));
        }
    }
    expect_file(fclose(stream) == 0, deltas);
    sw_buffer_free(delta);
    sw_ring_free(ring);
}

static void resume(Game *game, uint64_t frames, const char *save) {
    check(sw_load_file(game->world, save));
    while (ticks_of(game) < frames) {
        step(game, false);
        print_digest(game);
    }
}

static void follow(Game *game, const char *deltas) {
    FILE *stream = fopen(deltas, "rb");
    expect_file(stream != NULL, deltas);
    uint8_t head[4];
    while (fread(head, sizeof head, 1, stream) == 1) {
        const size_t size = head[0] | (size_t)head[1] << 8 | (size_t)head[2] << 16 | (size_t)head[3] << 24;
        void *delta = malloc(size);
        expect_file(delta != NULL && fread(delta, size, 1, stream) == 1, deltas);
        check(sw_apply_delta(game->world, delta, size));
        free(delta);
        print_digest(game);
    }
    expect_file(fclose(stream) == 0, deltas);
}

int main(int count, char **arguments) {
    int status = 0;
    Game game;
    game_start(&game);
    if (count == 5 && strcmp(arguments[1], "play") == 0) {
        play(&game, strtoull(arguments[2], NULL, 10), arguments[3], arguments[4]);
    } else if (count == 4 && strcmp(arguments[1], "resume") == 0) {
        resume(&game, strtoull(arguments[2], NULL, 10), arguments[3]);
    } else if (count == 3 && strcmp(arguments[1], "follow") == 0) {
        follow(&game, arguments[2]);
    } else {
        fputs("usage: play FRAMES SAVE DELTAS | resume FRAMES SAVE | follow DELTAS\n", stderr);
        status = 2;
    }
    game_end(&game);
    return status;
}
