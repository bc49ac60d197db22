// Uses the pages as a person would. With SCREENSHOTS set to a directory, it saves what it sees.
const assert = require("node:assert/strict");
const fs = require("node:fs");
const path = require("node:path");
const { chromium } = require("playwright-core");

const [executablePath, base, approveLink, leadToken, workerToken, markup, hebrew, localLink, remote] = process.argv.slice(2);
const surprises = [];
// The browser logs every request that fails. Steps that make one fail say so.
let failuresExpected = false;

async function expectingFailures(step) {
  failuresExpected = true;
  await step();
  failuresExpected = false;
}

async function screenshot(page, name) {
  if (process.env.SCREENSHOTS) await page.screenshot({ path: path.join(process.env.SCREENSHOTS, `${name}.png`), fullPage: true });
}

async function inEveryLayout(page, name) {
  assert.equal(await page.locator("main img, main script").count(), 0, `${name} runs a user's markup`);
  for (const width of [390, 1280]) {
    await page.setViewportSize({ width, height: 700 });
    for (const colorScheme of ["dark", "light"]) {
      await page.emulateMedia({ colorScheme });
      const seen = await page.evaluate(() => ({
        overflow: document.documentElement.scrollWidth - document.documentElement.clientWidth,
        dark: Number(getComputedStyle(document.body).backgroundColor.match(/\d+/)[0]) < 128,
        smallLinks: [...document.querySelectorAll("body > header nav a")].filter((a) => a.offsetHeight < 44).length,
      }));
      assert.deepEqual(seen, { overflow: 0, dark: colorScheme === "dark", smallLinks: 0 }, `${name} at ${width} px, ${colorScheme}`);
      if ((width === 390) === (colorScheme === "dark")) await screenshot(page, `${name}-${width}`);
    }
  }
}

// renew does what coming back to the tab does, which saves waiting for the next refresh.
function renew(page) {
  return page.evaluate(() => document.dispatchEvent(new Event("visibilitychange")));
}

const button = (page, name) => page.getByRole("button", { name }).first();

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

async function seeEveryPage(page) {
  await page.goto(base);
  await inEveryLayout(page, "sign-in");
  await signIn(page, leadToken);
  // The server's clock stands still, far from the browser's, so only the script can get here.
  await page.locator(".countdown", { hasText: /^24m \d\ds left$/ }).waitFor();
  const pages = {
    board: "", items: "ui/items", item: "ui/item?id=login", question: "ui/item?id=cache", long: "ui/item?id=long",
    markup: "ui/item?id=markup", review: "ui/review?id=login", new: "ui/new", edit: "ui/edit?id=search", graph: "ui/graph",
    neighbours: "ui/graph?id=release", flow: "ui/flow?id=checkout", requests: "ui/requests", hebrew: "ui/item?id=hebrew",
  };
  for (const [name, place] of Object.entries(pages)) {
    assert.equal((await page.goto(base + place)).status(), 200, name);
    await inEveryLayout(page, name);
  }
  await page.setViewportSize({ width: 390, height: 700 });
  await page.goto(`${base}ui/graph?id=hebrew`);
  const current = await page.locator(".drawing .current").boundingBox();
  assert.ok(current.x >= 0 && current.x + current.width <= 390, "the item's own box is off the screen");
  await page.goto(base + pages.hebrew);
  const direction = (text) => text.evaluate((element) => getComputedStyle(element).direction);
  assert.equal(await direction(page.locator("h1", { hasText: hebrew })), "rtl");
  await page.getByRole("link", { name: "Items", exact: true }).click();
  assert.equal(await direction(page.getByRole("link", { name: hebrew })), "rtl");
  await page.getByText(markup, { exact: true }).waitFor();
  await expectingFailures(async () => {
    await page.goto(`${base}ui/item?id=none`);
    await inEveryLayout(page, "problem");
  });
}

async function keepTheReadersPlace(page) {
  await page.goto(`${base}ui/items`);
  const search = page.getByRole("searchbox");
  await search.fill("half a thou");
  await post(page, "lease/claim", workerToken, { work_item_id: "search" });
  await renew(page);
  await page.locator("#items").getByText("will", { exact: true }).waitFor();
  assert.equal(await search.inputValue(), "half a thou");
  assert.ok(await search.evaluate((field) => field === document.activeElement));

  // No live page has a fold yet, so the review page is renewed by a direct call.
  await page.goto(`${base}ui/review?id=login`);
  await page.locator("summary", { hasText: "logo.png" }).click();
  await page.locator("summary", { hasText: "form.go" }).click();
  const folds = () => page.locator("details.file").evaluateAll((all) => all.map((fold) => fold.open));
  const chosen = await folds();
  await page.evaluate(() => {
    served = "";
    document.querySelector("main h1").id = "replaced";
    return refresh();
  });
  assert.equal(await page.locator("#replaced").count(), 0);
  assert.deepEqual(await folds(), chosen);
}

async function acceptByKeyboard(page) {
  await page.getByLabel("Notes (optional)").focus();
  await page.keyboard.type("Reads well");
  await page.keyboard.press("Tab");
  await page.keyboard.press("Enter");
  await page.locator("dt", { hasText: "Accepted" }).waitFor();
}

async function keepAFormThroughFailures(page) {
  await page.goto(`${base}ui/item?id=search`);
  await page.getByText("Tell…").click();
  const words = page.getByLabel("What should its agent know?");
  await words.fill("Use the ");
  await post(page, "work-items/search/edit", leadToken, { title: "Search, renamed" });
  await renew(page);
  await page.getByRole("heading", { name: "Search, renamed" }).waitFor();
  await page.keyboard.type("index");
  await expectingFailures(async () => {
    await page.context().setOffline(true);
    await button(page, "Tell").click();
    await page.getByText("It is not known whether this was saved").waitFor();
    await page.context().setOffline(false);
    fs.renameSync(remote, `${remote}.away`);
    await button(page, "Tell").click();
    await page.getByText("Nothing was saved").waitFor();
    await inEveryLayout(page, "not-saved");
    fs.renameSync(`${remote}.away`, remote);
  });
  await button(page, "Tell").click();
  await page.locator("#notes").getByText("Use the index").waitFor();
  assert.equal(await words.inputValue(), "");
}

async function sitOutAnOutage(page) {
  const own = await page.context().newPage();
  await own.goto(localLink);
  assert.equal(new URL(own.url()).search, "");
  // The link is used up, and the cookie goes only to the address that it led to.
  const home = own.url();
  await expectingFailures(() => own.goto(localLink));
  await own.getByText("this link was used already").waitFor();
  await own.goto(home);
  await own.getByRole("heading", { name: "Today" }).waitFor();
  await page.goto(base);
  const untilCurrent = async (tab) => {
    await renew(tab);
    await tab.locator("#stale").waitFor({ state: "hidden" });
  };
  await expectingFailures(async () => {
    fs.renameSync(remote, `${remote}.away`);
    for (const tab of [page, own]) {
      await renew(tab);
      await tab.getByText(/Stale since [\d-]{10} [\d:]{8} UTC\..*remote does not answer/).waitFor();
      await tab.getByText("Serve the accounts API").waitFor();
    }
    await inEveryLayout(page, "stale");
    await page.reload();
    await inEveryLayout(page, "out-of-reach");
    fs.renameSync(`${remote}.away`, remote);
    await untilCurrent(own);
    await own.close();
    await untilCurrent(page);
    await page.getByText("Serve the accounts API").waitFor();

    await page.context().setOffline(true);
    await renew(page);
    await page.getByText(/Stale since [\d-]{10} [\d:]{8} UTC\. Connection lost/).waitFor();
    await page.context().setOffline(false);
    await untilCurrent(page);
  });
}

async function signOutInAnotherTab(page) {
  const [still, typing] = [await page.context().newPage(), await page.context().newPage()];
  await still.goto(`${base}ui/new`);
  await typing.goto(`${base}ui/new`);
  await typing.getByLabel("Title").fill("Not sent yet");
  await button(page, "Sign out").click();
  await still.getByLabel("Token").waitFor();
  await typing.getByText("You were signed out").waitFor();
  assert.equal(await typing.getByLabel("Title").inputValue(), "Not sent yet");
  await Promise.all([still.close(), typing.close()]);
}

async function approve(page) {
  await page.goto(base + approveLink);
  await page.getByText("build-agent-7").waitFor();
  assert.equal(await button(page, "Approve").count(), 0);
  await signIn(page, leadToken);
  assert.equal(page.url(), base + approveLink);
  assert.ok(await page.locator("[name=role][value=worker]").isChecked());
  await inEveryLayout(page, "approve");
  await button(page, "Approve").click();
  await page.locator("#status", { hasText: "Approved by lena" }).waitFor();
}

async function beRevoked(page) {
  await page.goto(base);
  await expectingFailures(async () => {
    await post(page, "tokens/lena/revoke", leadToken, {});
    await renew(page);
    await page.getByLabel("Token").waitFor();
    await page.getByText(/You were signed out.*revoked/).waitFor();
  });
}

(async () => {
  const browser = await chromium.launch({ executablePath, args: ["--no-sandbox"] });
  try {
    const context = await browser.newContext({ viewport: { width: 1280, height: 700 } });
    context.setDefaultTimeout(30_000);
    const ours = [base, new URL("/", localLink).href];
    context.on("request", (request) => ours.some((root) => request.url().startsWith(root)) || surprises.push(`request to ${request.url()}`));
    context.on("weberror", (failure) => surprises.push(failure.error().message));
    context.on("console", (message) => {
      const expected = failuresExpected && message.text().startsWith("Failed to load resource");
      if (message.type() === "error" && !expected) surprises.push(`${message.location().url}: ${message.text()}`);
    });
    context.on("dialog", (dialog) => { surprises.push(`dialog ${dialog.message()}`); dialog.dismiss(); });
    const page = await context.newPage();
    for (const step of [seeEveryPage, keepTheReadersPlace, acceptByKeyboard, keepAFormThroughFailures, sitOutAnOutage, signOutInAnotherTab, approve, beRevoked]) {
      await step(page);
    }
    assert.deepEqual(surprises, []);
  } finally {
    await browser.close();
  }
})().catch((error) => {
  console.error(error);
  process.exitCode = 1;
});
