// Clicks as a hurried person does, with the pointer at rest while the page changes under it.
const assert = require("node:assert/strict");
const { chromium } = require("playwright-core");

const [executablePath, base, token] = process.argv.slice(2);
const renew = (page) => page.evaluate(() => document.dispatchEvent(new Event("visibilitychange")));

async function press(page, clickCount) {
  await page.mouse.down({ clickCount });
  await page.mouse.up({ clickCount });
}

async function doubleClickAccept(page) {
  await page.goto(`${base}ui/review?id=one`);
  await page.getByRole("button", { name: "Accept and next" }).click();
  await page.waitForURL(/id=two/);
  await page.getByRole("button", { name: "Accept" }).hover();
  await press(page, 2);
  assert.equal(await page.locator("form[aria-busy]").count(), 0);
}

async function pauseAsTheListMoves(page, other) {
  const pause = (tab, title) => tab.locator(".job", { hasText: title }).getByRole("button", { name: "Pause", exact: true });
  await page.goto(`${base}ui/fleet`);
  await pause(page, "First job").hover();
  await other.goto(`${base}ui/item?id=first`);
  await other.getByText("Revoke the claim…").click();
  await other.getByRole("button", { name: "Revoke the claim" }).click();
  await other.getByText("Saved.").waitFor();
  await other.close();
  // The clock stands still, so that a slow machine is still within the second.
  await page.evaluate(() => (performance.now = () => 0));
  await renew(page);
  await pause(page, "First job").waitFor({ state: "detached" });
  await press(page, 1);
  await page.getByText("The list moved").waitFor();
}

async function pressThroughARefresh(page) {
  await page.reload();
  await page.getByRole("button", { name: "Pause the board" }).hover();
  await page.route("**/ui/fleet", async (route) => {
    if (route.request().method() !== "GET") return route.continue();
    const response = await route.fetch();
    await route.fulfill({ response, body: (await response.text()).replace("</main>", "<p>Changed</p></main>") });
  });
  await page.mouse.down();
  await Promise.all([page.waitForEvent("requestfinished"), renew(page)]);
  await page.evaluate(() => new Promise(requestAnimationFrame));
  await page.mouse.up();
  await page.locator("#board-paused").waitFor();
  await page.unrouteAll({ behavior: "ignoreErrors" });
}

(async () => {
  const browser = await chromium.launch({ executablePath });
  const context = await browser.newContext();
  const page = await context.newPage();
  try {
    await page.goto(base);
    await page.locator("[name=token]").fill(token);
    await page.keyboard.press("Enter");
    await page.getByRole("button", { name: "Sign out" }).waitFor();
    await doubleClickAccept(page);
    await pauseAsTheListMoves(page, await context.newPage());
    await pressThroughARefresh(page);
  } catch (error) {
    console.error(error, await page.locator("body").innerText());
    process.exitCode = 1;
  }
  await browser.close();
})();
