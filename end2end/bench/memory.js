// What Linux says that a process holds.
import { readFileSync } from "node:fs";

const status = (pid, field) => readFileSync(`/proc/${pid}/status`, "utf8").match(`${field}:\\s+(\\d+)`)[1] * 1024;

export const resident = (pid) => status(pid, "VmRSS");
export const peak = (pid) => status(pid, "VmHWM");
