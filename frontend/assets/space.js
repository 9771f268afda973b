// Only under the SenClaw daemon: follows the host's theme, and keeps Belay running while someone is looking.
{
  const HEARTBEAT_MS = 30_000;
  const addresses = document.currentScript.dataset.wake.split(" ");
  const wake = addresses.find((address) => new URL(address).hostname === location.hostname) ?? addresses[0];

  // Only the daemon may frame this page. Its desktop app has no frame, and then the parent is this window.
  addEventListener("message", ({ source, data }) => {
    const isTheme = source === parent && ["senclaw:init", "senclaw:theme"].includes(data?.type);
    if (isTheme && ["light", "dark"].includes(data.theme)) document.documentElement.dataset.theme = data.theme;
  });
  parent.postMessage({ type: "senclaw:ready" }, "*");

  const beat = async () => document.hidden || fetch("/api/space/heartbeat", { method: "POST" });
  const ignore = () => {};
  beat().catch(ignore);
  setInterval(() => beat().catch(ignore), HEARTBEAT_MS);
  // Belay may have been stopped as idle meanwhile. The timer never wakes it, or the user could not stop it.
  document.addEventListener("visibilitychange", () => {
    beat().catch(() => fetch(wake, { mode: "no-cors", credentials: "include" }).catch(ignore));
  });
}
