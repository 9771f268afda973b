#!/bin/sh
# Readies cargo and git for one sandboxed command, and prints the variables that it needs.
# It runs inside the sandbox because it writes where commands can plant symlinks.
#
# Usage: in_sandbox.sh PRIVATE_CARGO_HOME WORKSPACE [ADDED_FOLDER...]

link() {
  if [ -e "$shared/$1" ] && [ ! -e "$private/$1" ]; then ln -sf "$shared/$1" "$private/$1"; fi
}

# Gives the private cargo home the user's programs and configuration, but not their credentials.
link_cargo_home() {
  [ -d "$private" ] || mkdir -p "$private"
  link bin
  for name in config config.toml; do
    case $1/ in
      # cargo also reads .cargo in each folder above, and would apply the same flags twice.
      "${shared%/.cargo}"/*) [ ! -L "$private/$name" ] || rm "$private/$name" ;;
      *) link "$name" ;;
    esac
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

# On Linux, the sandbox mounts a device or an empty file at each protected name that does not exist.
# git would refuse to add the first kind, and would commit the second.
placeholders() {
  for root in "$@"; do
    prefix=$(git -C "$root" rev-parse --show-prefix) || continue
    # The kernel writes a space as \040, where printf wants \0040.
    printf '%b\n' "$(cut -d ' ' -f 5 /proc/self/mountinfo | sed 's/\\/\\0/g')" | while IFS= read -r path; do
      case $path in
        "$root"/*) [ -d "$path" ] || [ -s "$path" ] || printf '/%s\n' "$prefix${path#"$root"/}" ;;
      esac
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
# The sandbox leaves an empty folder here, which Belay removes later.
pwd >>"$TMPDIR/.visited"
link_cargo_home "$1"
seed_cargo_home "$PWD"
[ ! -e /proc/self/mountinfo ] || exclude_placeholders "$@"
