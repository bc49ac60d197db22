// Runs a fleet from acop ui, beside a ship whose agents wait for files. With SCREENSHOTS set, it saves what it sees.
const assert = require("node:assert/strict");
const { spawn } = require("node:child_process");
const { once } = require("node:events");
const fs = require("node:fs");
const path = require("node:path");
const { chromium } = require("playwright-core");

const [executablePath, acop, clone, gates] = process.argv.slice(2);
const open = (gate) => fs.writeFileSync(path.join(gates, gate), "");

// appears renews the page as coming back to its tab does, which saves waiting for each refresh.
async function appears(locator) {
  const renew = () => locator.page().evaluate(() => document.dispatchEvent(new Event("visibilitychange"))).catch(() => {});
  const renewing = setInterval(renew, 100);
  await locator.waitFor().finally(() => clearInterval(renewing));
}

async function fits(page, name) {
  for (const width of [390, 1280]) {
    await page.setViewportSize({ width, height: 700 });
    const overflow = await page.evaluate(() => document.documentElement.scrollWidth - document.documentElement.clientWidth);
    assert.equal(overflow, 0, `${name} at ${width} px`);
    if (process.env.SCREENSHOTS) await page.screenshot({ path: path.join(process.env.SCREENSHOTS, `${name}-${width}.png`), fullPage: true });
  }
}

async function runTheFleet(page) {
  const form = page.locator(".job", { hasText: "Add the login form" });
  const cache = page.locator(".job", { hasText: "Cache the product pages" });
  const inStage = (stage) => form.locator(".badge", { hasText: stage });
  await page.getByRole("link", { name: "Fleet", exact: true }).click();
  await appears(form.locator(".job-cost", { hasText: "$0.42" }));
  await appears(form.locator(".transcript", { hasText: "ok <img src=x>" }));
  await appears(cache.getByText("Reading the catalogue").first());
  assert.equal(await cache.locator(".job-cost").innerText(), "cost unknown");
  await fits(page, "fleet");
  await cache.getByRole("button", { name: "Pause" }).click();
  await page.getByRole("button", { name: "Resume", exact: true }).waitFor();

  await form.getByText("Tell…").click();
  await form.getByLabel("What should its agent know?").fill("Use the shared");
  open("typing");
  await appears(form.getByText("Waiting for advice").first());
  await page.keyboard.type(" button");
  await form.getByRole("button", { name: "Tell" }).click();

  for (const [stage, gate] of [["checks", "checks"], ["review", "review"], ["landing", "land"]]) {
    await appears(inStage(stage));
    open(gate);
  }
  await appears(page.getByRole("link", { name: "1 landed" }));
  const paused = page.locator("#paused");
  await appears(paused);
  await paused.getByText("Cancel the item…").click();
  await paused.getByRole("checkbox").check();
  await paused.getByRole("button", { name: "Cancel the item" }).click();
  await appears(page.getByRole("link", { name: "1 cancelled" }));
  await page.getByRole("button", { name: "Pause the board" }).click();
  await page.locator("#board-paused").waitFor();
  await page.getByRole("button", { name: "Resume the board" }).click();
  await page.getByRole("button", { name: "Pause the board" }).waitFor();

  await page.getByRole("link", { name: "Where the time and the money went" }).click();
  await page.locator("rect.stage-land").waitFor();
  assert.equal(await page.locator("rect.outcome-done").count(), 3);
  assert.equal(await page.locator("rect.outcome-interrupted").count(), 1);
  await fits(page, "timeline");
}

(async () => {
  const ui = spawn(acop, ["ui", "--no-open"], { cwd: clone, stdio: ["ignore", "pipe", "inherit"] });
  process.on("exit", () => ui.kill());
  const [[printed], browser] = await Promise.all([once(ui.stdout, "data"), chromium.launch({ executablePath })]);
  const page = await browser.newPage();
  const complaints = [];
  page.on("console", (message) => message.type() === "error" && complaints.push(message.text()));
  page.on("pageerror", (error) => complaints.push(error.message));
  try {
    await page.goto(String(printed).match(/http\S+/)[0]);
    await runTheFleet(page);
    assert.deepEqual(complaints, []);
  } catch (error) {
    console.error(error, await page.locator("body").innerText());
    process.exitCode = 1;
  }
  await browser.close();
  ui.kill();
})();
