// Uses the pages as a person would. With SCREENSHOTS set to a directory, it saves what it sees.
const assert = require("node:assert/strict");
const path = require("node:path");
const { chromium } = require("playwright-core");

const [executablePath, base, approveLink, leadToken, workerToken, markup] = process.argv.slice(2);

async function screenshot(page, name) {
  if (process.env.SCREENSHOTS) await page.screenshot({ path: path.join(process.env.SCREENSHOTS, `${name}.png`), fullPage: true });
}

async function inBothLayouts(page, name) {
  await screenshot(page, name);
  const desktop = page.viewportSize();
  await page.setViewportSize({ width: 375, height: 700 });
  await page.emulateMedia({ colorScheme: "dark" });
  assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth), `${name} is wider than a phone`);
  await screenshot(page, `${name}-phone-dark`);
  await page.setViewportSize(desktop);
  await page.emulateMedia({ colorScheme: "light" });
}

async function signIn(page, token) {
  await page.getByLabel("Token").fill(token);
  await page.getByRole("button", { name: "Sign in" }).click();
  await page.getByRole("button", { name: "Sign out" }).waitFor();
}

async function post(page, route, token, data) {
  const response = await page.request.post(base + route, {
    headers: { Authorization: `Bearer ${token}` },
    data: { protocol_version: "acop/1.0", ...data },
  });
  assert.ok(response.ok(), await response.text());
}

async function watchTheBoard(page) {
  await page.goto(base);
  await screenshot(page, "sign-in");
  await signIn(page, workerToken);
  assert.deepEqual(await page.locator(".column h2").allTextContents(),
    ["Blocked 2", "Needs attention 1", "Ready 2", "Held 1", "Awaiting review 1", "Accepted 1"]);
  await page.locator(".column.ready").getByText(markup, { exact: true }).waitFor();
  assert.equal(await page.locator("#dependencies .node").count(), 5);
  assert.equal(await page.locator(".flow .node").count(), 9);
  assert.equal(await page.locator(".flow .node.accepted").count(), 1);

  // The server's clock stands still, far from the browser's, so only the script can get here.
  await page.locator(".countdown", { hasText: /^24m \d\ds left$/ }).waitFor();

  await page.evaluate(() => { window.neverReloaded = true; });
  await post(page, "lease/claim", workerToken, { work_item_id: "search" });
  await page.locator(".column.in_progress").getByText("Index the catalogue").waitFor();
  assert.ok(await page.evaluate(() => window.neverReloaded));
  await inBothLayouts(page, "board");

  await page.context().setOffline(true);
  await page.getByText("Connection lost").waitFor();
  await screenshot(page, "board-offline");
  await page.context().setOffline(false);
  await page.locator("#connection").waitFor({ state: "hidden" });
}

async function readAnItem(page) {
  await page.locator(".drawing .node", { hasText: "Add the login form" }).click();
  await page.locator("#notes").getByText(markup, { exact: true }).waitFor();
  assert.match(await page.locator("#evidence").innerText(), /check passed[^]*go test[^]*asserted, not proved[^]*form\.go/);
  assert.match(await page.locator("#history").innerText(), /complete[^]*claim[^]*create/i);
  assert.equal(await page.locator("main img, main script").count(), 0);
  await inBothLayouts(page, "item");
  await page.getByRole("button", { name: "Sign out" }).click();
  await page.getByLabel("Token").waitFor();
}

async function approve(page) {
  await page.goto(base + approveLink);
  await page.getByText("build-agent-7").waitFor();
  assert.equal(await page.getByRole("button", { name: "Approve" }).count(), 0);
  await screenshot(page, "approve-stranger");
  await signIn(page, leadToken);
  assert.equal(page.url(), base + approveLink);
  assert.ok(await page.locator("[name=role][value=worker]").isChecked());
  await inBothLayouts(page, "approve");
  await page.getByRole("button", { name: "Approve" }).click();
  await page.locator("#status", { hasText: "Approved by lena" }).waitFor();
  await screenshot(page, "approved");
}

async function beRevoked(page) {
  await page.getByRole("link", { name: "Board" }).click();
  await page.locator(".columns").waitFor();
  await post(page, "tokens/lena/revoke", leadToken, {});
  await page.getByLabel("Token").waitFor();
}

(async () => {
  const browser = await chromium.launch({ executablePath, args: ["--no-sandbox"] });
  try {
    const page = await browser.newPage({ viewport: { width: 1360, height: 700 } });
    page.setDefaultTimeout(60_000);
    const surprises = [];
    page.on("request", (request) => request.url().startsWith(base) || surprises.push(`request to ${request.url()}`));
    page.on("response", (response) => response.status() === 404 && surprises.push(`nothing at ${response.url()}`));
    page.on("pageerror", (error) => surprises.push(error.message));
    page.on("console", (message) => /Content.Security.Policy/i.test(message.text()) && surprises.push(message.text()));
    page.on("dialog", (dialog) => { surprises.push(`dialog ${dialog.message()}`); dialog.dismiss(); });
    for (const step of [watchTheBoard, readAnItem, approve, beRevoked]) await step(page);
    assert.deepEqual(surprises, []);
  } finally {
    await browser.close();
  }
})().catch((error) => {
  console.error(error);
  process.exitCode = 1;
});
