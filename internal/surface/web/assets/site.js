"use strict";

const ENDING_SECONDS = 120;
const SLOW_MS = 10_000;
const GIVE_UP_MS = 180_000;
const OUT_OF_REACH = "The board's remote does not answer.";
const FOCUSABLE = "a[href], button, summary, input, textarea, select, [tabindex]";

const main = document.querySelector("main");
const connection = document.getElementById("connection");
const stale = document.getElementById("stale");
let served = main.innerHTML;
let skew, updatedAt;

// Leases end by the server's clock, and the browser's may be wrong.
function setClock(page) {
  updatedAt = new Date();
  skew = Number(page.body.dataset.now) - updatedAt.getTime();
}

function remaining(seconds) {
  if (seconds <= 0) return "time is up";
  const [hours, minutes] = [Math.floor(seconds / 3600), Math.floor(seconds / 60) % 60];
  const twoDigits = (n) => String(n).padStart(2, "0");
  return hours ? `${hours}h ${twoDigits(minutes)}m left` : `${minutes}m ${twoDigits(seconds % 60)}s left`;
}

function tick() {
  for (const countdown of main.querySelectorAll(".countdown")) {
    const seconds = Math.ceil((Date.parse(countdown.dateTime) - Date.now() - skew) / 1000);
    countdown.textContent = remaining(seconds);
    countdown.classList.toggle("ending", seconds <= ENDING_SECONDS);
  }
}

function say(words) {
  if (connection.textContent !== words) connection.textContent = words;
  connection.hidden = !words;
}

// utc writes a time as the server does.
function utc(time) {
  return `${time.toISOString().slice(0, 19).replace("T", " ")} UTC`;
}

// markStale dates the content by its last update, which the page may already give as earlier.
function markStale(why) {
  if (stale.hidden) stale.dataset.since = utc(new Date(updatedAt.getTime() + skew));
  stale.dataset.since ??= stale.querySelector("time").textContent;
  const heading = Object.assign(document.createElement("strong"), { textContent: `Stale since ${stale.dataset.since}.` });
  const rest = ` ${why} Still trying.`;
  if (stale.textContent !== heading.textContent + rest) stale.replaceChildren(heading, rest);
  stale.hidden = false;
}

function formToken(page) {
  return page.querySelector("body > header [name=form_token]")?.value ?? "";
}

// startAgain loads the page anew, by GET even if a form led here. It never throws away what the reader has typed.
function startAgain() {
  if (filledIn()) say("You were signed out. Copy what you typed, then reload the page.");
  else location.replace(document.body.dataset.place);
}

function edited(field) {
  if (field.type === "checkbox" || field.type === "radio") return field.checked !== field.defaultChecked;
  if (field.options) return field.selectedIndex !== Math.max(0, [...field.options].findIndex((option) => option.defaultSelected));
  return field.value !== field.defaultValue;
}

function filledIn() {
  return [...main.querySelectorAll("input, textarea, select")].some(edited);
}

// busy tells whether new content would take away something that the reader is typing, choosing or copying.
function busy() {
  return filledIn() || document.activeElement.matches("select") || !getSelection().isCollapsed;
}

// named gives elements names that outlast a refresh: by id, or else by what they say, less any count, and the item that they belong to.
function named(selector) {
  const names = new Map();
  const seen = new Map();
  for (const element of main.querySelectorAll(selector)) {
    const owner = element.closest("article, li, tr")?.querySelector("a[href]")?.getAttribute("href");
    const label = element.matches(".drawing, pre") ? "" : (element.querySelector("summary") ?? element).textContent.replace(/\d+/g, "");
    const name = element.id || [element.tagName, owner, element.getAttribute("href") ?? (element.name || label)].join(" ");
    seen.set(name, (seen.get(name) ?? 0) + 1);
    names.set(`${name} ${seen.get(name)}`, element);
  }
  return names;
}

// remember returns a function that gives new elements the state of the old ones of the same names.
function remember(selector, read, restore) {
  const states = new Map([...named(selector)].map(([name, element]) => [name, read(element)]));
  return () => named(selector).forEach((element, name) => states.has(name) && restore(element, states.get(name)));
}

// show swaps the content only if it changed, and keeps the reader's place in it. It returns false if the swap has to wait.
function show(fresh) {
  if (fresh.innerHTML === served) return true;
  if (busy()) return false;
  served = fresh.innerHTML;
  const restores = [
    remember("details", (fold) => fold.open, (fold, open) => (fold.open = open)),
    remember(".drawing, pre", (box) => [box.scrollLeft, box.scrollTop], (box, at) => box.scrollTo(...at)),
    remember(FOCUSABLE, (element) => element === document.activeElement, (element, had) => had && element.focus({ preventScroll: true })),
  ];
  main.replaceChildren(...fresh.childNodes);
  restores.forEach((restore) => restore());
  return true;
}

function update(page) {
  setClock(page);
  const since = page.querySelector("#stale time")?.dateTime;
  if (since && stale.hidden) updatedAt = new Date(Date.parse(since) - skew);
  if (since) markStale(OUT_OF_REACH);
  else stale.hidden = true;
  say(show(page.querySelector("main")) ? "" : "The board has changed. This page waits while you type or select.");
  tick();
}

async function refresh() {
  const slow = setTimeout(markStale, SLOW_MS, "The server or the board's remote is slow to answer.");
  try {
    const response = await fetch(location.href, { signal: AbortSignal.timeout(GIVE_UP_MS) });
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    const ours = Boolean(page.body.dataset.now);
    if (ours && formToken(page) !== formToken(document)) startAgain();
    else if (ours && response.ok && main.matches(".problem")) startAgain();
    else if (ours && response.ok) update(page);
    else if (page.querySelector("#stale time")) markStale(OUT_OF_REACH);
    else markStale(`Not updating: ${page.querySelector("[role=alert] strong")?.textContent ?? `status ${response.status}`}.`);
  } catch {
    markStale("Connection lost.");
  } finally {
    clearTimeout(slow);
  }
}

// A hidden tab does not refresh, since each refresh makes the server fetch from the remote. It catches up when it is shown.
async function follow(interval) {
  let wake;
  document.addEventListener("visibilitychange", () => wake());
  for (;;) {
    await new Promise((resolve) => setTimeout((wake = resolve), interval));
    if (!document.hidden) await refresh();
  }
}

// Tabs share one cookie. Each tells the others which sign-in it was served under, so that they follow a sign-out.
function followOtherTabs() {
  const tabs = new BroadcastChannel(document.querySelector(".brand").href);
  tabs.onmessage = ({ data }) => formToken(document) && data !== formToken(document) && startAgain();
  tabs.postMessage(formToken(document));
}

// A drawing can be wider than the screen, so it starts at the item that the page is about.
function centreDrawings() {
  for (const node of main.querySelectorAll(".drawing .current")) {
    const drawing = node.closest(".drawing");
    const [box, frame] = [node.getBoundingClientRect(), drawing.getBoundingClientRect()];
    drawing.scrollBy(box.x - frame.x - (frame.width - box.width) / 2, box.y - frame.y - (frame.height - box.height) / 2);
  }
}

setClock(document);
centreDrawings();
tick();
setInterval(tick, 1000);
followOtherTabs();
if (document.body.dataset.refresh) follow(Number(document.body.dataset.refresh));
