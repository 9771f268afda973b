// Waiting for a condition, and for the machine to come to rest.
import { setTimeout as sleep } from "node:timers/promises";

const PATIENCE_MS = 180_000;

/** Tries until `attempt` returns something, and returns that. */
export async function until(attempt, gap = 2) {
  const deadline = performance.now() + PATIENCE_MS;
  let cause;
  while (performance.now() < deadline) {
    const result = await attempt().catch((error) => void (cause = error));
    if (result) return result;
    await sleep(gap);
  }
  throw new Error(`gave up waiting for ${attempt}`, { cause });
}

/** About as long as a short prompt takes to type. What the previous step started ends meanwhile. */
export const settle = () => sleep(2000);
