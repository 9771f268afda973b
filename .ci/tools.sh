# shellcheck shell=bash
# Finds or installs the tools that ./dev needs. They go into one cache folder, except that root installs Podman.

tools=${XDG_CACHE_HOME:-$HOME/.cache}/belay
# The cached Rust exists only where the system's cannot build the web app, so it comes first.
export PATH=$tools/rust/bin:$PATH:$tools/bin
export CARGO_TARGET_DIR=$PWD/target

say() { printf '\033[1m./dev:\033[0m %s\n' "$*" >&2; }
fail() { say "$@" && exit 1; }
have() { command -v "$1" >/dev/null; }

from_conda() {
  local name=$1
  shift
  say "installing $* into $tools/$name"
  micromamba create --yes --quiet --root-prefix "$tools/mamba" --prefix "$tools/$name" --channel conda-forge "$@" >&2
}

# Unpacks Debian packages, with the dependencies that the system lacks. `command` is then a script that runs `file`.
from_debian() {
  local command=$1 file=$2 apt=$tools/apt root=$tools/debian
  shift 2
  say "unpacking $* into $root"
  mkdir -p "$apt/lists/partial" "$apt/archives/partial" "$root" "$tools/bin"
  local options=(-qq -o "Dir::State::Lists=$apt/lists" -o "Dir::Cache=$apt" -o Debug::NoLocking=1 -o "APT::Sandbox::User=$(id -un)")
  # Some images hook a clean-up of the system's cache onto `update`, which fails harmlessly for a user.
  [[ -n ${apt_updated:-} ]] || apt-get "${options[@]}" update 2>"$apt/update.log" || { cat "$apt/update.log" >&2 && return 1; }
  apt_updated=yes
  apt-get "${options[@]}" install --yes --download-only --no-install-recommends --reinstall "$@" >&2 || return 1
  for package in "$apt"/archives/*.deb; do
    dpkg-deb --extract "$package" "$root" && rm "$package"
  done
  printf '<fontconfig><dir>%s</dir><dir>/usr/share/fonts</dir><cachedir>%s</cachedir><include ignore_missing="yes">/etc/fonts/conf.d</include></fontconfig>\n' \
    "$root/usr/share/fonts" "$tools/fonts" >"$root/fonts.conf"
  local machine libraries
  machine=$(uname -m)-linux-gnu
  libraries=$root/usr/lib/$machine:$root/lib/$machine:$root/usr/lib/$machine/pulseaudio
  case $command in
    # What bwrap is given would pass on to every sandboxed command.
    bwrap) ln -sf "$root/$file" "$tools/bin/$command" ;;
    *)
      printf '#!/bin/sh\nLD_LIBRARY_PATH="%s" FONTCONFIG_FILE="%s" exec "%s" "$@"\n' "$libraries" "$root/fonts.conf" "$root/$file" >"$tools/bin/$command"
      chmod +x "$tools/bin/$command"
      ;;
  esac
}

# Puts `command` on PATH, from the package of that name in Debian or else in conda-forge.
need_command() {
  local command=$1 package=$2
  if have "$command"; then
    return
  elif have apt-get && from_debian "$command" "usr/bin/$command" "$package"; then
    return
  elif have micromamba && from_conda "$package" "$package"; then
    mkdir -p "$tools/bin" && ln -sf "$tools/$package/bin/$command" "$tools/bin/"
  else
    say "could not install $package; install it with your package manager"
    return 1
  fi
}

rust_is_fit() {
  have rustc && [[ -d $(rustc --print target-libdir --target wasm32-unknown-unknown) ]] &&
    (($(rustc --version | cut -d. -f2) >= 95))
}

need_build_tools() {
  have cc || fail "a C compiler is missing; install build-essential, or Xcode's command line tools"
  if rust_is_fit; then
    :
  elif have micromamba; then
    from_conda rust rust=1.96.0 rust-std-wasm32-unknown-unknown=1.96.0
  elif have rustup; then
    say "adding the wasm32 target, clippy and rustfmt with rustup"
    rustup target add wasm32-unknown-unknown && rustup component add clippy rustfmt
  fi
  hash -r
  rust_is_fit || fail "Rust 1.95 or later, with the wasm32-unknown-unknown target, is missing; install rustup, or run \`rustup update\`"
  if ! have npm; then
    have micromamba || fail "npm is missing; install Node.js 20 or later"
    from_conda node nodejs=22
    mkdir -p "$tools/bin" && ln -sf "$tools"/node/bin/{node,npm,npx} "$tools/bin/"
  fi
}

# Belay runs without the sandbox too, and says so.
need_sandbox() {
  [[ $(uname) == Linux ]] || return 0
  need_command bwrap bubblewrap || true
  need_command socat socat || true
}

need_test_packages() {
  cmp -s end2end/package-lock.json end2end/node_modules/.installed && return
  say "installing the tests' own claude, Playwright and eslint into end2end/node_modules"
  # claude's install script only links the binary for this platform. No other package's script runs.
  (cd end2end && npm ci --ignore-scripts --no-audit --no-fund --loglevel error && node node_modules/@anthropic-ai/claude-code/install.cjs) >&2
  cp end2end/package-lock.json end2end/node_modules/.installed
}

# Enough of Podman for the tests, without root. It finds conmon and runc on PATH, and has no network of its own.
unpack_podman() {
  local advice="run \`sudo apt-get install podman runc uidmap\`" root=$tools/debian
  need_command runc runc || fail "the container tests need runc; $advice"
  have podman && return
  unshare --user --map-root-user --mount true ||
    fail "the container tests need Podman, and this system refuses you a user namespace; allow those, and $advice"
  { need_command conmon conmon && from_debian podman-unpacked usr/bin/podman podman runc; } ||
    fail "the container tests need Podman; $advice"
  cat >"$tools/bin/podman" <<SCRIPT
#!/bin/sh
# Only the setuid newuidmap can map a user's ranges in /etc/subuid. For a name that has none, Podman maps one id.
command -v newuidmap >/dev/null || export USER=without-subuids
# The package's policy is not in /etc.
[ "\$1" = import ] && shift && set -- import --signature-policy "$root/etc/containers/policy.json" "\$@"
CONTAINERS_HELPER_BINARY_DIR="$root/usr/lib/podman" exec "$tools/bin/podman-unpacked" "\$@"
SCRIPT
  chmod +x "$tools/bin/podman"
}

need_podman() {
  [[ $(uname) == Linux ]] || return 0
  if have podman && have runc; then
    return
  elif ! have apt-get; then
    fail "the container tests need podman and runc; install them with your package manager"
  elif ((EUID != 0)); then
    unpack_podman
    return
  fi
  say "installing podman and runc"
  apt-get -qq update
  DEBIAN_FRONTEND=noninteractive apt-get -qq install --yes --no-install-recommends podman runc >&2
}

need_test_tools() {
  need_command shellcheck shellcheck
  need_command ps procps
  need_command zip zip
  need_command unzip unzip
  have chromium || { have apt-get && grep -qx ID=debian /etc/os-release && from_debian chromium usr/lib/chromium/chromium chromium fonts-inter fonts-dejavu-core; } ||
    (say "installing Playwright's Chromium" && cd end2end && npx playwright install chromium)
}

# The benchmark's peer, on a Node.js of its own, whose headers let better-sqlite3 compile without a download.
need_cloudcli() {
  local version=1.37.3
  export CLOUDCLI=$tools/cloudcli-$version
  [[ -e $CLOUDCLI/.installed ]] && return
  have micromamba || fail "the benchmark installs Node.js 24 for CloudCLI with micromamba, which is missing"
  from_conda "cloudcli-$version/node" nodejs=24
  say "installing CloudCLI $version into $CLOUDCLI"
  (
    cd "$CLOUDCLI" || exit
    PATH=$CLOUDCLI/node/bin:$PATH
    npm install --prefix . --ignore-scripts --prefer-offline --no-audit --no-fund --loglevel error "@cloudcli-ai/cloudcli@$version"
    cd node_modules/better-sqlite3 || exit
    node "$CLOUDCLI/node/lib/node_modules/npm/node_modules/node-gyp/bin/node-gyp.js" rebuild --release --silent --nodedir="$CLOUDCLI/node"
  ) >&2
  touch "$CLOUDCLI/.installed"
}
