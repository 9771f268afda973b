# An image for `belay run --sandbox container`. Add your project's tools to it.
#
#   podman build --tag belay-claude --file Containerfile .
FROM node:22-bookworm-slim

RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates curl git procps ripgrep \
    && rm -rf /var/lib/apt/lists/*

ARG CLAUDE_VERSION=2.1.358
RUN npm install --global "@anthropic-ai/claude-code@${CLAUDE_VERSION}" && claude --version
