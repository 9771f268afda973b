#!/bin/sh
# Readies cargo and git for one sandboxed command, and prints the variables that it needs.
# It runs inside the sandbox because it writes where commands can plant symlinks.
#
# Usage: in_sandbox.sh PRIVATE_CARGO_HOME WORKSPACE [ADDED_FOLDER...]

# Gives the private cargo home the user's configuration and programs, but not their credentials.
link_cargo_home() {
  [ -d "$private" ] || mkdir -p "$private"
  for name in bin config config.toml; do
    if [ -e "$shared/$name" ] && [ ! -e "$private/$name" ]; then
      ln -sf "$shared/$name" "$private/$name"
    fi
  done
}

# Prints patterns for the files in which cargo keeps the packages of a lock file.
locked_files() {
  awk -F '"' '
    /^name = / { name = $2 }
    /^version = / { version = $2 }
    /^source = "(registry|sparse)/ {
      print "registry/cache/*/" name "-" version ".crate"
      print "registry/index/*/.cache/" (length(name) < 3 ? "?/" : length(name) == 3 ? "3/?/" : \
        tolower(substr(name, 1, 2) "/" substr(name, 3, 2)) "/") tolower(name)
    }
    /^source = "git/ { sub(/(\.git)?[?#].*/, "", $2); sub(/.*\//, "", $2); print "git/db/" tolower($2) "-*" }
    END { print "registry/index/*/config.json" }
  ' "$1" | sort -u
}

# Copies what the user has already downloaded, so that offline builds and private dependencies work.
seed_cargo_home() {
  folder=$1
  while [ -n "$folder" ] && [ ! -f "$folder/Cargo.lock" ]; do folder=${folder%/*}; done
  [ -n "$folder" ] || return 0
  stamp=$private/.seeded-$(cksum <"$folder/Cargo.lock" | tr ' ' -)
  [ ! -e "$stamp" ] || return 0
  (
    cd "$shared" || exit
    for path in $(locked_files "$folder/Cargo.lock"); do
      case $path in /* | *..*) continue ;; esac
      if [ -e "$path" ] && [ ! -e "$private/$path" ]; then printf '%s\n' "$path"; fi
    done | tar -cf - -T - | tar -xf - -C "$private"
  )
  touch "$stamp"
}

# On Linux, the sandbox mounts a device over each protected name that does not exist. git cannot add those.
placeholders() {
  for root in "$@"; do
    prefix=$(git -C "$root" rev-parse --show-prefix) || continue
    for path in "$root"/.[!.]* "$root"/.claude/*; do
      if [ -c "$path" ]; then printf '/%s\n' "$prefix${path#"$root"/}"; fi
    done
  done | sed 's/[][*?\\]/\\&/g'
}

exclude_placeholders() {
  patterns=$(placeholders "$@")
  [ -n "$patterns" ] || return 0
  own=$(git config --path core.excludesFile) || own=${XDG_CONFIG_HOME:-$HOME/.config}/git/ignore
  excludes=$(mktemp "$TMPDIR/.git-excludes.XXXXXX") || return 0
  { cat "$own"; printf '\n%s\n' "$patterns"; } >"$excludes"
  mv -f "$excludes" "$TMPDIR/.git-excludes"
  count=${GIT_CONFIG_COUNT:-0}
  echo "export GIT_CONFIG_COUNT=$((count + 1)) GIT_CONFIG_KEY_$count=core.excludesFile"
  echo "export GIT_CONFIG_VALUE_$count=\"\$TMPDIR/.git-excludes\""
}

private=$1
shared=${CARGO_HOME:-$HOME/.cargo}
shift
link_cargo_home
seed_cargo_home "$PWD"
exclude_placeholders "$@"
