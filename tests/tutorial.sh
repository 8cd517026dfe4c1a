#!/usr/bin/env bash
# Follows docs/tutorial.md in an empty folder, as a reader would.
#
# A Rust block replaces the file that its first line names, or is added to it if that line ends in `continued`. In a
# console block, each command must succeed, and must print the lines that follow it, one after another.
#
# Usage: tutorial.sh [LIBRARY]    LIBRARY is the folder of the library, which is this checkout by default
set -euo pipefail
page=$(cd "$(dirname "$0")/.." && pwd)/docs/tutorial.md
library=$(cd "${1:-$(dirname "$0")/..}" && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
ln -s "$library" "$scratch/slotworld"
cd "$scratch"

command='' expected='' commands=0

# Runs the command that has been read, if there is one. It is not in a subshell, since it may be a `cd`.
run_command() {
    [[ $command ]] || return 0
    if ! eval "$command" < /dev/null > "$scratch/out" 2> "$scratch/errors" ||
        [[ $'\n'$(< "$scratch/out")$'\n' != *$'\n'"$expected"* ]]; then
        printf '%s\n' "\$ $command" "should succeed, and print:" "$expected" "It printed:" >&2
        cat "$scratch/out" "$scratch/errors" >&2
        exit 1
    fi
    command='' expected='' commands=$((commands + 1))
}

block='' file=''
while IFS= read -r line; do
    case $block:$line in
        :'```'*) block=${line#'```'} file='' ;;
        *:'```') run_command; block='' ;;
        console:'$ '*) run_command; command=${line#'$ '} ;;
        console:*) expected+=$line$'\n' ;;
        rust:*)
            if [[ ! $file ]]; then
                file=${line#// } file=${file%, continued}
                [[ $line == *continued ]] || : > "$file"
            fi
            printf '%s\n' "$line" >> "$file"
            ;;
    esac
done < "$page"

((commands > 0)) || { echo "the tutorial has no commands" >&2 && exit 1; }
echo "the tutorial's $commands commands print what it says"
