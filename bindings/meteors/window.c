// Meteors in C, in a window. The arrows steer, Space fires, R rewinds while it is held, and Escape quits.

#include "game.h"

#include <SDL.h>
#include <inttypes.h>
#include <stdio.h>

#define STEP_MS 16
#define REWIND_FRAMES 600

static void draw_ring(SDL_Renderer *renderer, Vec2 centre, float radius) {
    SDL_FPoint points[13];
    for (size_t i = 0; i < SW_COUNT(points); i++) {
        const float angle = (float)i * 0.5236F;
        points[i] = (SDL_FPoint){centre.x + radius * SDL_cosf(angle), centre.y + radius * SDL_sinf(angle)};
    }
    SDL_RenderDrawLinesF(renderer, points, (int)SW_COUNT(points));
}

static void draw_entity(const Game *game, SDL_Renderer *renderer, sw_entity entity, Vec2 pos, const Rock *rock) {
    bool is_ship = false;
    bool is_hot = false;
    check(sw_has(game->world, entity, game->ship, &is_ship));
    check(sw_has(game->world, entity, game->hot, &is_hot));
    SDL_SetRenderDrawColor(renderer, 255, is_hot ? 110 : 240, is_hot ? 40 : 220, 255);
    if (rock != NULL) {
        draw_ring(renderer, pos, rock->radius);
    } else if (is_ship) {
        const SDL_FPoint hull[] = {
            {pos.x, pos.y - 12}, {pos.x + 10, pos.y + 10}, {pos.x - 10, pos.y + 10}, {pos.x, pos.y - 12}};
        SDL_RenderDrawLinesF(renderer, hull, (int)SW_COUNT(hull));
    } else {
        SDL_RenderFillRectF(renderer, &(SDL_FRect){pos.x - 1, pos.y - 4, 3, 8});
    }
}

static void draw(const Game *game, SDL_Renderer *renderer, bool is_rewinding) {
    SDL_SetRenderDrawColor(renderer, is_rewinding ? 60 : 10, 12, 34, 255);
    SDL_RenderClear(renderer);
    const sw_term terms[] = {SW_FILTER(SW_ENTITIES, 0), SW_TERM(SW_READ, game->pos, Vec2),
                             SW_TERM(SW_MAYBE_READ, game->rock, Rock)};
    void *columns[SW_COUNT(terms)];
    size_t rows = 0;
    sw_query query = 0;
    check(sw_query_open(game->world, terms, SW_COUNT(terms), &query));
    while (check(sw_query_next(game->world, query, columns, SW_COUNT(columns), &rows))) {
        const sw_entity *entities = columns[0];
        const Vec2 *pos = columns[1];
        const Rock *rocks = columns[2];
        for (size_t i = 0; i < rows; i++) {
            draw_entity(game, renderer, entities[i], pos[i], rocks != NULL ? &rocks[i] : NULL);
        }
    }
    SDL_RenderPresent(renderer);
}

// Goes one frame on, or one back if the ring still has that.
static void advance(Game *game, sw_ring *ring, const Uint8 *keys) {
    uint64_t ticks = 0;
    check(sw_ticks(game->world, &ticks));
    if (keys[SDL_SCANCODE_R]) {
        const sw_status status = sw_ring_restore(ring, game->world, ticks - 1);
        check(status == SW_ERROR_NO_FRAME ? SW_OK : status);
    } else {
        check(sw_ring_capture(ring, game->world, ticks));
        game_step(game, (Input){keys[SDL_SCANCODE_SPACE] != 0, keys[SDL_SCANCODE_RIGHT] - keys[SDL_SCANCODE_LEFT]});
    }
}

static void set_title(const Game *game, SDL_Window *window) {
    uint64_t ticks = 0;
    uint32_t score = 0;
    check(sw_ticks(game->world, &ticks));
    check(sw_get_resource(game->world, game->score, &score, sizeof score));
    char title[96];
    SDL_snprintf(title, sizeof title, "Meteors: frame %" PRIu64 ", score %" PRIu32 ". Hold R to rewind.", ticks, score);
    SDL_SetWindowTitle(window, title);
}

static bool wants_to_quit(void) {
    SDL_Event event;
    while (SDL_PollEvent(&event)) {
        if (event.type == SDL_QUIT || (event.type == SDL_KEYDOWN && event.key.keysym.sym == SDLK_ESCAPE)) {
            return true;
        }
    }
    return false;
}

int main(int count, char **arguments) {
    (void)count;
    (void)arguments;
    SDL_Window *window = NULL;
    SDL_Renderer *renderer = NULL;
    if (SDL_Init(SDL_INIT_VIDEO) != 0 ||
        SDL_CreateWindowAndRenderer((int)WIDTH, (int)HEIGHT, 0, &window, &renderer) != 0) {
        fprintf(stderr, "no window could be opened: %s\n", SDL_GetError());
        return 1;
    }
    Game game;
    sw_ring *ring = NULL;
    game_start(&game);
    check(sw_ring_new(REWIND_FRAMES, &ring));

    const Uint8 *keys = SDL_GetKeyboardState(NULL);
    while (!wants_to_quit()) {
        const Uint32 start = SDL_GetTicks();
        advance(&game, ring, keys);
        draw(&game, renderer, keys[SDL_SCANCODE_R] != 0);
        set_title(&game, window);
        const Uint32 taken = SDL_GetTicks() - start;
        SDL_Delay(taken < STEP_MS ? STEP_MS - taken : 0);
    }

    sw_ring_free(ring);
    game_end(&game);
    SDL_DestroyRenderer(renderer);
    SDL_DestroyWindow(window);
    SDL_Quit();
    return 0;
}
