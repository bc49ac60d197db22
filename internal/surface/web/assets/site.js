"use strict";

const ENDING_SECONDS = 120;
const SLOW_MS = 10_000;
const GIVE_UP_MS = 180_000;
const OUT_OF_REACH = "The board's remote does not answer.";
const SAVED_MS = 3000;
const NOTICING_MS = 1000;
const LONGEST_PRESS_MS = 2000;
const SIGN_IN_ENDED = "Your sign-in has ended. One lasts 12 hours, or until the server stops.";
const FIELDS = "input:not([type=hidden]), textarea, select";
const FOCUSABLE = "a[href], button, summary, input, textarea, select, [tabindex]";

const main = document.querySelector("main");
const connection = document.getElementById("connection");
const stale = document.getElementById("stale");
const outcome = document.getElementById("outcome");
let served = main.innerHTML;
let skew, updatedAt, composing;
// A reply that was asked for before the latest form was answered shows the past.
let formsAnswered = 0;
// displacedAt says, by the form's name, when a refresh put its button in the place of another item's.
const displacedAt = new Map();
// released settles when the press under way, if any, has become a click.
let released;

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

function problemOf(page) {
  return page.querySelector("[role=alert] strong")?.textContent;
}

// startAgain loads the page anew, by GET even if a form led here.
function startAgain() {
  const place = new URL(document.body.dataset.place, location.href);
  if (location.hash && isThisPage(place)) location.reload();
  else location.replace(place);
}

function isThisPage(url) {
  const plain = ({ pathname, search }) => pathname + [...new URLSearchParams(search)].sort();
  return plain(url) === plain(location);
}

// followSignIn is for a sign-in that has ended or changed. It never throws away what the reader has typed.
function followSignIn(token, reason) {
  if (![...main.querySelectorAll("form")].some(filledIn)) {
    if (!token) sessionStorage.setItem("signed-out", reason);
    startAgain();
  } else if (token) {
    for (const field of document.querySelectorAll("[name=form_token]")) field.value = token;
    document.querySelector("body > header bdi").textContent = "";
    report(paragraph("You have signed in again, so you can send what you typed."));
  } else {
    const link = Object.assign(document.createElement("a"), { href: document.querySelector(".brand").href, target: "_blank", textContent: "Sign in from a new tab" });
    report(paragraph(`You were signed out. ${reason}`), paragraph(link, ", then send what you typed."));
  }
}

function edited(field) {
  if (field.type === "checkbox" || field.type === "radio") return field.checked !== field.defaultChecked;
  if (field.options) return field.selectedIndex !== Math.max(0, [...field.options].findIndex((option) => option.defaultSelected));
  return field.value !== field.defaultValue;
}

function filledIn(form) {
  return [...form.querySelectorAll(FIELDS)].some((field) => edited(field) || "unsent" in form.dataset);
}

// inUse tells whether the reader has begun with a form. It then stays as it is, tied to what the page showed at the time.
function inUse(form) {
  return filledIn(form) || form.ariaBusy || form.matches(".buttons details[open] > form");
}

// formName tells the forms of a page apart, as the server does.
function formName(form) {
  return [form.getAttribute("method"), ...["action", "item", "part"].map((name) => form.querySelector(`[name=${name}]`)?.value)].join(" ");
}

function formNamed(name, within) {
  return [...within.querySelectorAll("form")].find((form) => formName(form) === name);
}

// busy tells whether any new content would take away something that the reader is choosing or copying.
function busy() {
  return composing || document.activeElement.matches("select") || !getSelection().isCollapsed;
}

// withdrawn returns a place at the top of the page for a form that it no longer offers.
function withdrawn(form) {
  const box = Object.assign(document.createElement("div"), { className: "notice withdrawn" });
  const drop = Object.assign(document.createElement("button"), { textContent: "Discard it", onclick: () => box.remove() });
  const place = document.createElement("div");
  box.append(paragraph(`${form.ariaLabel ?? "This form"} is no longer on offer. What you typed is kept. `, drop), place);
  main.prepend(box);
  return place;
}

// carryOver puts a form that is in use in the place of its fresh copy, and tells whether it did. A list is renewed, and keeps only the ticks.
function carryOver(form, copy) {
  if ("list" in form.dataset) {
    const ticked = new Set([...form.querySelectorAll(":checked")].map((box) => `${box.name} ${box.value}`));
    for (const box of copy?.querySelectorAll(FIELDS) ?? []) box.checked = ticked.has(`${box.name} ${box.value}`);
    return false;
  }
  if (!copy && !filledIn(form)) return false;
  const place = copy ?? withdrawn(form);
  const fold = place.closest("details");
  if (fold) fold.open = form.closest("details")?.open ?? true;
  // moveBefore keeps the focus and the history of undo.
  if (place.parentNode.moveBefore) place.parentNode.moveBefore(form, place);
  else place.before(form);
  place.remove();
  return true;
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

// bareButtons lists the forms that one click sends, with their places on the screen.
function bareButtons() {
  return [...main.querySelectorAll("form:has([name=form_token])")].filter((form) => !form.querySelector(FIELDS)).map((form) => ({
    name: formName(form),
    subject: form.querySelector("[name=item], [name=part]")?.value,
    box: form.querySelector("button").getBoundingClientRect(),
  }));
}

function noteDisplaced(before) {
  const overlap = (a, b) => a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
  for (const { name, subject, box } of bareButtons()) {
    if (before.some((old) => old.subject !== subject && overlap(old.box, box))) displacedAt.set(name, performance.now());
  }
}

// swap renews all but the forms in use, and keeps the reader's place. The server's copy of a refused form wins.
function swap(fresh, refused) {
  served = fresh.innerHTML;
  const buttons = bareButtons();
  const restores = [
    remember("details", (fold) => fold.open, (fold, open) => (fold.open = open)),
    remember(".drawing, pre", (box) => [box.scrollLeft, box.scrollTop], (box, at) => box.scrollTo(...at)),
    remember(FOCUSABLE, (element) => element === document.activeElement, (element, had) => had && element.focus({ preventScroll: true })),
  ];
  const kept = [...main.querySelectorAll("form")].filter((form) => form !== refused && (inUse(form) || "list" in form.dataset));
  const copies = kept.map((form) => formNamed(formName(form), fresh));
  const [old, scrolled] = [[...main.childNodes], [scrollX, scrollY]];
  main.append(...fresh.childNodes);
  const carried = kept.filter((form, i) => carryOver(form, copies[i]));
  old.forEach((node) => carried.includes(node) || node.remove());
  restores.forEach((restore) => restore());
  scrollTo(...scrolled);
  noteDisplaced(buttons);
}

// show swaps the content only if it changed. It returns false if the swap has to wait.
function show(fresh) {
  if (fresh.innerHTML === served) return true;
  if (busy()) return false;
  swap(fresh);
  return true;
}

function update(page) {
  setClock(page);
  const since = page.querySelector("#stale time")?.dateTime;
  if (since && stale.hidden) updatedAt = new Date(Date.parse(since) - skew);
  if (since) markStale(OUT_OF_REACH);
  else stale.hidden = true;
  say(show(page.querySelector("main")) ? "" : "The board has changed. This page waits while you select.");
  tick();
}

async function refresh() {
  const slow = setTimeout(markStale, SLOW_MS, "The server or the board's remote is slow to answer.");
  const asked = formsAnswered;
  try {
    const response = await fetch(location.href, { signal: AbortSignal.timeout(GIVE_UP_MS) });
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    const ours = Boolean(page.body.dataset.now);
    await released;
    if (asked !== formsAnswered) return;
    if (ours && formToken(page) !== formToken(document)) followSignIn(formToken(page), problemOf(page) ?? SIGN_IN_ENDED);
    else if (ours && response.ok && main.matches(".problem")) startAgain();
    else if (ours && response.ok) update(page);
    else if (page.querySelector("#stale time")) markStale(OUT_OF_REACH);
    else markStale(`Not updating: ${problemOf(page) ?? `status ${response.status}`}.`);
  } catch {
    markStale("Connection lost.");
  } finally {
    clearTimeout(slow);
  }
}

function paragraph(...parts) {
  const element = document.createElement("p");
  element.append(...parts);
  return element;
}

// report says what became of a form. It is outside the content, so it stays in view and outlasts a refresh.
function report(...parts) {
  outcome.firstChild.replaceChildren(...parts);
  outcome.hidden = parts.length === 0;
  outcome.classList.toggle("problem", parts.some((part) => part.role === "alert"));
}

async function showSaved(form, next) {
  delete form.dataset.unsent;
  form.querySelector("[name=retry]")?.remove();
  if (!isThisPage(next)) return location.assign(next);
  form.reset();
  if (!document.body.dataset.refresh) return startAgain();
  form.ariaBusy = null;
  form.closest(".buttons details")?.removeAttribute("open");
  served = "";
  const saved = paragraph("Saved.");
  report(saved);
  setTimeout(() => saved.isConnected && report(), SAVED_MS);
  await refresh();
}

function showRefusal(form, page, status) {
  const [fresh, problem] = [page.querySelector("main"), page.querySelector("main > [role=alert]")];
  problem.removeAttribute("class");
  report(problem);
  if (formToken(page) !== formToken(document)) {
    followSignIn(formToken(page), problemOf(document));
  } else if (status < 500 && fresh.className === main.className) {
    report(problem, ...fresh.querySelectorAll("#unsent"));
    formNamed(formName(form), fresh)?.setAttribute("data-unsent", "");
    swap(fresh, form);
    tick();
  } else if (fresh.querySelector("[name=retry]")) {
    form.querySelector("[name=retry]")?.remove();
    form.append(fresh.querySelector("[name=retry]"));
  }
}

// send posts a form without leaving the page, so that not even a lost connection or a proxy's error takes the input.
async function send(form, button) {
  const address = new URL(form.getAttribute("action"), location.href);
  const body = new URLSearchParams(new FormData(form, button));
  form.ariaBusy = "true";
  report();
  try {
    const response = await fetch(address, { method: "POST", body, headers: { "Acop-Form": "1" }, signal: AbortSignal.timeout(GIVE_UP_MS) });
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    formsAnswered++;
    if (response.status === 204) await showSaved(form, new URL(response.headers.get("Location"), address));
    else if (page.body.dataset.now) showRefusal(form, page, response.status);
    else throw new Error(`status ${response.status}`);
  } catch (cause) {
    const problem = paragraph(`The server gave no answer (${cause.message}). It is not known whether this was saved. Your input is kept.`);
    problem.role = "alert";
    report(problem);
  } finally {
    form.ariaBusy = null;
  }
}

// guardClicks lets a click act only on the button that it was aimed at.
function guardClicks() {
  document.addEventListener("click", (event) => {
    const form = event.target.closest("button")?.form;
    // The keyboard's clicks have no count, and its focus stays with the item.
    if (!form || event.detail === 0) return;
    if (event.detail > 1) {
      // The first click has been answered by now, and this may be the same button of the next review.
      event.preventDefault();
    } else if (performance.now() - displacedAt.get(formName(form)) < NOTICING_MS) {
      event.preventDefault();
      report(paragraph("The list moved just as you pressed, so nothing was sent. Press again."));
    }
  });
  // An element that is replaced between the press and the release gets no click.
  main.addEventListener("pointerdown", () => {
    released = new Promise((resolve) => {
      document.addEventListener("click", () => setTimeout(resolve), { once: true });
      setTimeout(resolve, LONGEST_PRESS_MS);
    });
  });
}

function takeForms() {
  main.addEventListener("submit", (event) => {
    const form = event.target;
    // The fragment then outlasts the redirect that follows a sign-in.
    if (form.matches(".token")) form.action = form.action.split("#")[0] + location.hash;
    if (!form.querySelector("[name=form_token]")) return;
    event.preventDefault();
    if (!form.ariaBusy) send(form, event.submitter);
  });
  main.addEventListener("compositionstart", () => (composing = true));
  main.addEventListener("compositionend", () => (composing = false));
  outcome.lastChild.addEventListener("click", () => report());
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
  const reason = sessionStorage.getItem("signed-out");
  sessionStorage.removeItem("signed-out");
  if (reason && !formToken(document) && !problemOf(document)) say(`You were signed out. ${reason}`);
  tabs.onmessage = ({ data }) => {
    if (formToken(document) && data.token !== formToken(document)) followSignIn(data.token, data.reason);
  };
  tabs.postMessage({ token: formToken(document), reason: reason ?? problemOf(document) ?? "That happened in another tab." });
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
guardClicks();
takeForms();
if (document.body.dataset.refresh) follow(Number(document.body.dataset.refresh));
