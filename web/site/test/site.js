// Opens the built site in headless Chromium, from a sub-path of a loopback server.
import assert from "node:assert/strict";
import { mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after } from "node:test";
import { launch } from "../../test-support/chromium.js";
import { serveFolder } from "../../test-support/file_server.js";
import { root } from "../../test-support/native.js";

export const desktop = { viewport: { width: 1280, height: 800 } };
export const phone = { viewport: { width: 360, height: 740 }, hasTouch: true, isMobile: true };

export const scratch = mkdtempSync(join(tmpdir(), "weft-site-"));
const server = await serveFolder(join(root, "web"));
/** One with WebGPU and one without, which is quicker; each starts when it is first needed. */
const browsers = new Map();
after(async () => {
  for (const browser of browsers.values()) await browser.close();
  await server.close();
  rmSync(scratch, { recursive: true });
});

/** The site as one user sees it. Controls are found by role and name, as a screen reader does. */
class Site {
  /** Console errors, uncaught exceptions, and requests that leave loopback. */
  faults = [];

  constructor(page) {
    this.page = page;
    page.setDefaultTimeout(300_000);
    page.on("pageerror", (error) => this.faults.push(error.stack));
    page.on("console", (message) => {
      // A model's folder is asked for files that it need not have, and Chromium logs each 404.
      const isProbe = /404/.test(message.text()) && !message.location().url.startsWith(server.url);
      if (message.type() === "error" && !isProbe) this.faults.push(message.text());
    });
    page.on("request", (request) => {
      if (!/^(blob:)?http:\/\/127\.0\.0\.1:/.test(request.url())) this.faults.push(request.url());
    });
  }

  role = (role, name) => this.page.getByRole(role, { name, exact: true });
  click = (name) => this.role("button", name).click();
  choose = (name) => this.role("radio", name).check();
  visit = (name) => this.page.getByRole("navigation").getByRole("link", { name }).click();
  text = (selector) => this.page.locator(selector).last().textContent();
  alert = () => this.page.getByRole("alert").innerText();
  stat = (name) => this.page.locator(`dt:text-is("${name}") + dd`).textContent();

  /** Waits for something to appear, and fails at once if the page shows an error instead. */
  async until(locator) {
    const alert = this.page.getByRole("alert");
    await locator.or(alert).first().waitFor();
    assert.deepEqual(await alert.allInnerTexts(), []);
  }

  async fill(values) {
    for (const [name, value] of Object.entries(values)) {
      await this.page
        .getByLabel(name, { exact: true })
        .filter({ visible: true })
        .fill(String(value));
    }
  }

  async pick(button, files) {
    const [chooser] = await Promise.all([
      this.page.waitForEvent("filechooser"),
      this.click(button),
    ]);
    await chooser.setFiles(files);
  }

  /** Drags files or a folder in from outside the browser. */
  async drop(selector, files) {
    const target = this.page.locator(selector);
    await target.scrollIntoViewIfNeeded();
    const { x, y, width, height } = await target.boundingBox();
    const event = {
      x: x + width / 2,
      y: y + height / 2,
      data: { items: [], files, dragOperationsMask: 1 },
    };
    const session = await this.page.context().newCDPSession(this.page);
    for (const type of ["dragEnter", "dragOver", "drop"]) {
      await session.send("Input.dispatchDragEvent", { type, ...event });
    }
  }

  loaded = () => this.until(this.page.locator(".model-switch"));

  async load(file) {
    await this.pick("Choose files", file);
    await this.loaded();
  }

  async complete(prompt) {
    await this.fill({ Prompt: prompt });
    await this.click("Complete");
    await this.until(this.page.locator(".outcome"));
    return this.text(".prose");
  }

  /** Checks the layout. With WEFT_SCREENSHOTS, also saves the page there in both themes. */
  async inspect(name) {
    const { width } = this.page.viewportSize();
    const found = await this.page.evaluate(() => ({
      width: document.documentElement.scrollWidth,
      small: [...document.querySelectorAll("button, input, textarea, summary, nav a")]
        .filter((control) => control.checkVisibility())
        .filter(({ offsetWidth, offsetHeight }) => Math.min(offsetWidth, offsetHeight) < 44)
        .map((control) => control.outerHTML),
    }));
    assert.equal(found.width, width, `${name} scrolls sideways`);
    if (width === phone.viewport.width) assert.deepEqual(found.small, [], "too small for a finger");

    const folder = process.env.WEFT_SCREENSHOTS;
    if (!folder) return;
    mkdirSync(folder, { recursive: true });
    for (const colorScheme of ["dark", "light"]) {
      await this.page.emulateMedia({ colorScheme });
      await this.page.locator(`html[data-theme=${colorScheme}]`).waitFor();
      await this.page.screenshot({
        path: join(folder, `${name}-${width}-${colorScheme}.png`),
        fullPage: true,
      });
    }
  }
}

/**
 * Opens the site for one test, which fails if the page has any fault. Compiling shaders in software
 * is slow, so tests that are about the page take the CPU, unless WEFT_SITE_DEVICE is "gpu".
 */
export async function openSite(test, options = {}) {
  const {
    device = process.env.WEFT_SITE_DEVICE ?? "cpu",
    screen = desktop,
    webGpu = device === "gpu",
  } = options;
  if (!browsers.has(webGpu)) browsers.set(webGpu, await launch({ webGpu }));
  const settings = { name: "weft.settings.1", value: JSON.stringify({ device }) };
  const context = await browsers.get(webGpu).newContext({
    ...screen,
    reducedMotion: "reduce",
    storageState: {
      cookies: [],
      origins: [{ origin: new URL(server.url).origin, localStorage: [settings] }],
    },
  });
  const site = new Site(await context.newPage());
  test.after(async () => {
    await context.close();
    assert.deepEqual(site.faults, []);
  });
  await site.page.goto(`${server.url}site/dist/`);
  await site.page.locator(".device:not(.opening)").waitFor();
  return site;
}
