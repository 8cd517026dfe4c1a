#!/usr/bin/env bash
# Opens the arcade on a virtual screen. It must draw, and obey the keys that save, rewind, load and quit.
# Meteors, in C, must then score and rewind.
# Usage: window.sh [SCREENSHOT.xwd]
set -euo pipefail
keep=${1:+$(realpath "$1")}
cd "$(dirname "$0")/.."
source .ci/tools.sh

fail() {
    echo "FAILED: $*" >&2
    exit 1
}

from_debian Xvfb xvfb "which is a virtual X server"
from_debian xdotool xdotool "which sends keys to a window"
from_debian xwd x11-apps "which takes screenshots"
# The game opens these only when it starts, so its build does not miss them.
libraries=/usr/lib/$(uname -m)-linux-gnu
from_debian "$libraries/libGL.so.1" libgl1 "which is OpenGL"
from_debian "$libraries/dri/swrast_dri.so" libgl1-mesa-dri "which is Mesa's software renderer"
from_debian "$libraries/libXi.so.6" libxi6 "which is X's input extension"
from_debian "$libraries/libxkbcommon.so.0" libxkbcommon0 "which reads keyboard layouts"

cargo build --locked -p arcade
arcade=${CARGO_TARGET_DIR:-target}/debug/arcade

scratch=$(mktemp -d)
server='' game=''
trap 'kill $game $server 2> /dev/null || true; wait; rm -rf "$scratch"' EXIT

# eventually WHAT COMMAND...: repeats the command until it succeeds, since a busy machine draws slowly.
eventually() {
    local deadline=$((SECONDS + 30))
    until "${@:2}"; do
        ((SECONDS < deadline)) || fail "gave up waiting until $1"
        sleep 0.1
    done
}

closed() {
    ! kill -0 "$game" 2> /dev/null
}

opened() {
    ! closed || fail "the game ended before it had a window"
    window=$(xdotool search --onlyvisible --name "$1")
}

# shoot NAME: takes a screenshot, and keeps its last 400,000 pixels apart, which leaves the header out.
shoot() {
    xwd -silent -id "$window" -out "$scratch/$1.xwd" || fail "cannot take a screenshot"
    tail -c 1600000 "$scratch/$1.xwd" > "$scratch/$1.pixels"
}

drawn() {
    shoot first
    colours=$(od -An -v -tx4 -w4 "$scratch/first.pixels" | sort -u | wc -l)
    ((colours >= 100))
}

# The panel's figures and a caption change even if the field is stuck, but they alter fewer bytes than this.
moved() {
    shoot second
    changed=$(cmp -l "$scratch/first.pixels" "$scratch/second.pixels" | wc -l) || true
    ((changed >= 50000))
}

answered() {
    (($(wc -l < "$scratch/out") > $1))
}

# press KEY ACTION: sets `tick` and `checksum` from the line with which the game answers.
press() {
    local lines answer
    lines=$(wc -l < "$scratch/out")
    xdotool key "$1"
    eventually "the game answers $1" answered "$lines"
    answer=$(tail -n 1 "$scratch/out")
    [[ $answer =~ ^$2:\ tick\ ([0-9]+),\ checksum\ ([0-9a-f]{16})$ ]] || fail "$1 gave: $answer"
    tick=${BASH_REMATCH[1]} checksum=${BASH_REMATCH[2]}
}

# saves_at COMPARISON TICK
saves_at() {
    press F5 save
    test "$tick" "$1" "$2"
}

# The server picks a free display, so this disturbs no other.
Xvfb -displayfd 3 -screen 0 1280x1024x24 -nolisten tcp 3> "$scratch/display" &
server=$!
eventually "the X server starts" test -s "$scratch/display"
DISPLAY=:$(< "$scratch/display")
export DISPLAY

LIBGL_ALWAYS_SOFTWARE=1 "$arcade" "$scratch/quick.sav" > "$scratch/out" &
game=$!
eventually "the window opens" opened '^slotworld arcade$'
# There is no window manager to give it the keyboard.
xdotool windowfocus "$window"

eventually "the window is not blank" drawn
xdotool keydown space
eventually "the game has run for three seconds" saves_at -ge 180
eventually "the picture changes" moved
xdotool keyup space
[[ -z $keep ]] || cp "$scratch/second.xwd" "$keep"
echo "it drew $colours colours, and then $changed bytes of the picture changed"

before=$tick
xdotool keydown r
eventually "R rewinds" saves_at -lt "$before"
xdotool keyup r
echo "it rewound from tick $before to $tick"

saved="tick $tick, checksum $checksum"
# The game must move on first, or a load that did nothing would pass.
sleep 1
press F9 load
[[ "tick $tick, checksum $checksum" == "$saved" ]] || fail "it saved $saved, but loaded tick $tick, checksum $checksum"
echo "it saved and loaded $saved"

xdotool key Escape
eventually "Escape closes the game" closed
wait "$game" || fail "the game exited with $?"
game=''

# meteors_has NAME COMPARISON NUMBER: looks at the frame or the score in its title, and sets `number` to that.
meteors_has() {
    [[ $(xdotool getwindowname "$window") =~ $1\ ([0-9]+) ]] && number=${BASH_REMATCH[1]} && test "$number" "$2" "$3"
}

from_debian cmake cmake "which builds programs in C and C++"
from_debian sdl2-config libsdl2-dev "which comes with SDL2" --no-install-recommends
install_c_library "$scratch/prefix" "${CARGO_TARGET_DIR:-$PWD/target}" -DSLOTWORLD_DEBUG=ON
cmake -S bindings/meteors -B "$scratch/meteors" -DCMAKE_PREFIX_PATH="$scratch/prefix" > /dev/null
cmake --build "$scratch/meteors" --target meteors-window > /dev/null
SDL_RENDER_DRIVER=software "$scratch/meteors/meteors-window" &
game=$!
eventually "Meteors opens" opened '^Meteors'
xdotool windowfocus "$window" keydown space
eventually "Meteors has a score" meteors_has score -ge 1
[[ -z $keep ]] || xwd -silent -id "$window" -out "${keep%.xwd}-meteors.xwd"
xdotool keyup space keydown r
eventually "R takes the score back" meteors_has score -eq 0
xdotool keyup r key Escape
eventually "Escape closes Meteors" closed
wait "$game" || fail "Meteors exited with $?"
game=''

echo "window: all checks passed"
