#!/usr/bin/env bash
# Checks that the compiler's message for each common mistake leads to the fix.
# The backticks in single quotes are those of the messages.
# shellcheck disable=SC2016
set -euo pipefail
cd "$(dirname "$0")/.."

cargo build --quiet --no-default-features
built=${CARGO_TARGET_DIR:-target}/debug

# advises WORDS CODE: the code must fail to compile, with those words in the message.
advises() {
    local message
    message=$(printf 'use slotworld::prelude::*;\nfn idle() {}\npub fn mistake(world: &mut World) { %s }' "$2" |
        rustc - --edition 2024 --crate-type lib --emit metadata --out-dir "$built" \
            -L "$built/deps" --extern slotworld="$built/libslotworld.rlib" 2>&1) && message="it compiles"
    grep -qF -- "$1" <<< "$message" || { printf 'FAILED: %s\nlacks "%s":\n%s\n' "$2" "$1" "$message" >&2 && exit 1; }
}

advises '`iter_mut`' 'world.query_mut::<&mut u8>().iter();'
advises '`get_mut`' 'world.query_mut::<(Entity, &mut u8)>().get(Entity::DANGLING);'
advises '`query_mut`' 'world.query::<&mut u8>();'
advises 'takes `Res<T>`' 'idle.run_if(|paused: &bool| *paused);'
advises 'returns `bool`' 'idle.run_if(|| 1);'
advises 'schedule.add(a).add(b)' 'Schedule::new().add((idle, idle));'
advises '(a, b).and((c,))' 'world.spawn((1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13));'
advises '`(value,)`' 'world.spawn((1_u8,).and(2_u16));'
advises 'bundle_struct!' 'struct Unit { hp: u8 } world.spawn(Unit { hp: 1 });'
advises 'Named<YourStruct>' "slotworld::query_struct! { struct Unit<'a> { hp: &'a u8 } } world.query::<Unit>();"
advises 'query_struct!' 'struct Unit; world.query::<slotworld::Named<Unit>>();'
advises '`query_mut`' "slotworld::query_struct! { struct Unit<'a> { hp: &'a mut u8 } } world.query::<slotworld::Named<Unit>>();"
advises 'sealed trait' 'struct Unit; impl slotworld::Bundle for Unit {}'
advises 'sealed trait' 'struct Unit; impl slotworld::QueryData for Unit {}'
echo "advice: all checks passed"
