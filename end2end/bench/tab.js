// A browser tab with an empty cache and a stopwatch inside the page, so that Playwright's own delays are not counted.

/** Runs in the page. A sight's time is that of the first frame that holds it. */
function stopwatch(sights) {
  const clock = (window.clock = { seen: {} });
  const look = () => {
    for (const [name, [selector, text = ""]] of Object.entries(sights)) {
      const shows = (element) => element.textContent.includes(text) && element.checkVisibility();
      if (!clock.seen[name] && [...document.querySelectorAll(selector)].some(shows)) clock.seen[name] = performance.timeOrigin + performance.now();
    }
    requestAnimationFrame(look);
  };
  requestAnimationFrame(look);
  clock.watch = (name, sight) => (sights = { [name]: sight });
  for (const type of ["keydown", "beforeinput", "click"]) {
    // A click that a script makes in answer to a key is not the person's.
    addEventListener(type, (event) => event.isTrusted && (clock.input = performance.timeOrigin + event.timeStamp), true);
  }
  // With loopback alone the browser thinks that it is offline.
  Object.defineProperty(navigator, "onLine", { value: true });
}

/** Times are milliseconds since 1970. A sight is a selector, and optionally text that the element holds. */
export class Tab {
  /** `sights` are watched for from the first frame on. */
  static async open(browser, storageState, sights = {}) {
    const context = await browser.newContext({ storageState, viewport: { width: 1440, height: 900 }, serviceWorkers: "block" });
    context.setDefaultTimeout(120_000);
    await context.addInitScript(stopwatch, sights);
    const tab = Object.assign(new Tab(), { page: await context.newPage(), bytes: 0 });
    const devtools = await context.newCDPSession(tab.page);
    devtools.on("Network.loadingFinished", ({ encodedDataLength }) => (tab.bytes += encodedDataLength));
    await devtools.send("Network.enable");
    return tab;
  }

  watch(name, sight) {
    return this.page.evaluate(([name, sight]) => void window.clock.watch(name, sight), [name, sight]);
  }

  async seen(name) {
    return (await this.page.waitForFunction((name) => window.clock.seen[name], name, { polling: 100 })).jsonValue();
  }

  navigated() {
    return this.page.evaluate(() => performance.timeOrigin);
  }

  lastInput() {
    return this.page.evaluate(() => window.clock.input);
  }

  /** The time from the last input in `act` until the sight shows. */
  async time(name, sight, act) {
    await this.watch(name, sight);
    await act();
    return (await this.seen(name)) - (await this.lastInput());
  }

  close() {
    return this.page.context().close();
  }
}
