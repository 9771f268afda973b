// Turns the samples into Markdown tables, each figure beside its target.

export const ms = (value) => `${value.toFixed(0)} ms`;
const kb = (value) => `${(value / 1000).toFixed(0)} KB`;
export const mib = (value) => `${(value / 2 ** 20).toFixed(1)} MiB`;
const FIRST_LOAD_BYTES = 430_000;

/** A label, Belay's figure, its unit, the most it may be as a share of the baseline, and the baseline's figure if that differs. */
const AGAINST_CLOUDCLI = [
  ["Start to the first page served", "start", ms, 1 / 10],
  ["Idle memory, no history", "memory", mib],
  ["Idle memory with the history, against CloudCLI's without", "memoryWithHistory", mib, 1 / 5, "memory"],
  ["Cold load, bytes on the wire", "bytes", kb, 1 / 10],
  ["Cold load until the prompt box shows, as a plain form", "prompt", ms, 1 / 5],
  ["Cold load until the page is hydrated and connected", "ready", ms, 1 / 5],
  ["Start until a new history is listed", "listed", ms, 1 / 5],
  ["Start until it is searchable, against CloudCLI's listing", "searchable", ms, 1.8, "listed"],
  ["Open the big session", "open", ms, 1 / 8],
  ["Search, from input to a hit in the big session", "search", ms, 1 / 8],
  ["Enter to the model's request, new run", "send", ms, 1 / 4],
  ["Enter to the model's request, follow-up", "followUp", ms, 1 / 7],
  ["The model's first token to the screen", "token", ms, 1 / 50],
];
const AGAINST_BARE = [
  ["Prompt to the model's request, new run", "send", ms],
  ["Prompt to the model's request, follow-up", "followUp", ms],
  ["A run of 10 commands, start to exit", "run", ms, 1.15],
  ["The same, first request to last", "steps", ms],
];

const sorted = (samples, name) => samples.map((sample) => sample[name]).filter((value) => value !== undefined).sort((a, b) => a - b);
const median = (values) => values[Math.floor(values.length / 2)];
const ratio = (share) => (share < 0.9 ? `1/${+(1 / share).toFixed(1)}` : `${+share.toFixed(2)}x`);
const verdict = (isMet) => (isMet ? "met" : "**missed**");
const line = (cells) => `| ${cells.join(" | ")} |`;
export const markdownTable = (heads, rows) => [heads, heads.map(() => "---"), ...rows].map(line).join("\n");

function table(rows, baselineName, baseline, belay) {
  const lines = rows.map(([label, name, unit, target, baselineFigure = name]) => {
    const [theirs, ours] = [sorted(baseline, baselineFigure), sorted(belay, name)];
    const cell = (values) => `${unit(median(values))} (${parseFloat(unit(values[0]))}–${parseFloat(unit(values.at(-1)))})`;
    const share = median(ours) / median(theirs);
    return [label, cell(theirs), cell(ours), ratio(share), target ? `${ratio(target)}, ${verdict(share <= target)}` : ""];
  });
  return markdownTable(["Measure", baselineName, "Belay", "Ratio", "Target"], lines);
}

export function report({ cloudcli, bare, belay }) {
  const bytes = median(sorted(belay, "bytes"));
  return [
    table(AGAINST_CLOUDCLI, "CloudCLI", cloudcli, belay),
    `The first load is ${kb(bytes)}, and its limit ${kb(FIRST_LOAD_BYTES)}: ${verdict(bytes <= FIRST_LOAD_BYTES)}.`,
    table(AGAINST_BARE, "Bare `claude`", bare, belay),
  ].join("\n\n");
}
