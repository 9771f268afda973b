// The findings for which the SenClaw daemon refuses a zip. Stricter than it: every rule applies to all text.
import fs from "node:fs";
import path from "node:path";

const RULES = {
  CRED001: /\.ssh\/id_|\.aws\/credentials|\.config\/gcloud\/|\.kube\/config|\.docker\/config\.json|\.config\/gh\/hosts\.yml/i,
  CRED002: /SENCLAW_\w*(KEY|TOKEN|SECRET)|\.senclaw\/(config\.json|senclaw\.db|\.credentials)/i,
  SHELL001: /\b(curl|wget|fetch)\b.*\|\s*(sudo\s+)?\w*sh\b/i,
  SHELL002: /base64.*\|\s*\w*sh\b|eval\s*\(\s*atob/i,
  SHELL003: /\/dev\/tcp\/|\bnc\b.* -e /i,
  INJ002: /<\/?system(-reminder)?>/i,
};

export function scan(folder) {
  const files = fs.readdirSync(folder, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  return files.flatMap((file) => {
    const bytes = fs.readFileSync(path.join(file.parentPath, file.name));
    const rules = bytes.includes(0) ? [] : Object.entries(RULES);
    return rules.filter(([, pattern]) => pattern.test(bytes.toString())).map(([rule]) => `${rule} in ${file.name}`);
  });
}
