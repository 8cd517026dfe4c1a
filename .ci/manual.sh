#!/usr/bin/env bash
# Runs every Rust program in the last release's README and manual against today's library.
#
# A program is named by its page and its number there, as in `guide_3`. It may fail only if an item under
# "When you upgrade" in CHANGELOG.md gives its upgrade step, and ends with `<!-- breaks guide_3 -->`.
set -euo pipefail
cd "$(dirname "$0")/.."

released=8bf3149

checkout=$PWD
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
fail() { printf '%s\n' "$@" >&2; exit 1; }

# The programs become the doctests of a crate of their own, so they do not depend on today's pages.
mkdir "$scratch/src"
cp Cargo.lock "$scratch"
cat > "$scratch/Cargo.toml" << END
[package]
name = "manual"
edition = "2024"

[dependencies]
slotworld = { path = "$checkout" }
slotworld-inspector = { path = "$checkout/inspector" }
rayon = "1"
ron = "0.12"
serde = { version = "1", features = ["derive"] }
serde_json = "1"
tempfile = "3"

[profile.dev]
debug = "line-tables-only"
END
for page in $(git ls-tree -r --name-only "$released" README.md docs | grep '\.md$'); do
    git show "$released:$page" | awk -v page="$(basename "$page" .md | tr 'A-Z-' 'a-z_')" '
        /^```rust/ { inside = 1 }
        inside { print "/// " $0 }
        inside && /^```$/ { inside = 0; print "pub mod " page "_" ++count " {}" }'
done > "$scratch/src/lib.rs"

# The report decides, since cargo also fails for a program that has its excuse.
cargo test --doc --color never --manifest-path "$scratch/Cargo.toml" --target-dir "${CARGO_TARGET_DIR:-target}/manual" \
    | tee "$scratch/report" || true

ended() { sed -nE "s/^test .* - ([a-z0-9_]+) \(line [0-9]+\) \.\.\. ($1)$/\1/p" "$scratch/report" | sort; }
programs=$(sed -nE 's/^pub mod (.*) \{\}$/\1/p' "$scratch/src/lib.rs" | sort)
[[ $programs && $programs == "$(ended 'ok|FAILED')" ]] || fail "not every program of $released was tried"

# An excuse counts only after the words of an item.
excused=$(awk '
    /^#/ { is_upgrade = /When you upgrade/ }
    /^#|^$/ { is_item = 0 }
    /^- [^<]/ { is_item = 1 }
    is_upgrade && is_item && sub(/.*<!-- breaks /, "") && sub(/ -->$/, "") { gsub(/,? +/, "\n"); print }
' CHANGELOG.md | sort -u)

broken=$(comm -23 <(ended FAILED) <(echo "$excused"))
needless=$(comm -13 <(ended FAILED) <(echo "$excused"))
[[ -z $broken ]] || fail "these programs of $released fail, and CHANGELOG.md has no upgrade step for them:" "$broken"
[[ -z $needless ]] || fail "CHANGELOG.md should not mark these, which run or do not exist:" "$needless"
echo "every program of $released runs, or has its upgrade step"
