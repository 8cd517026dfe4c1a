// Meteors in C: the game without its input and its output. README.md says what the programs do.

#ifndef METEORS_GAME_H
#define METEORS_GAME_H

#include <slotworld.h>

#define WIDTH 640.0F
#define HEIGHT 480.0F

typedef struct {
    float x, y;
} Vec2;

typedef struct {
    uint8_t hp;
    float radius;
} Rock;

typedef struct {
    bool fires;
    int32_t steer;
} Input;

typedef struct {
    sw_type pos, vel, ship, rock, shot, hot, hit, aims, input, sky, score;
    sw_world *world;
    sw_schedule *schedule;
} Game;

// Ends the program if a status is an error. Otherwise it says whether that is SW_OK.
bool check(sw_status status);

// The game must stay where it is until game_end, since its systems point to it.
void game_start(Game *game);
void game_step(Game *game, Input input);
void game_end(Game *game);

#endif // METEORS_GAME_H
