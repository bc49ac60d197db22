"use strict";

const ENDING_SECONDS = 120;
const SLOW_MS = 15_000;
const GIVE_UP_MS = 180_000;

const main = document.querySelector("main");
const connection = document.getElementById("connection");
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

function warn(why) {
  connection.textContent = `${why} This is the state at ${updatedAt.toLocaleTimeString()}. Still trying.`;
  connection.hidden = false;
}

// show swaps the content only if it changed, and keeps the reader's place in it.
function show(fresh) {
  if (fresh.innerHTML === served) return;
  served = fresh.innerHTML;
  const links = (href) => [...main.querySelectorAll("a[href]")].filter((a) => a.getAttribute("href") === href);
  const focused = document.activeElement?.getAttribute("href");
  const focusedIndex = links(focused).indexOf(document.activeElement);
  const scrolls = [...main.querySelectorAll(".drawing")].map((d) => [d.scrollLeft, d.scrollTop]);
  main.replaceChildren(...fresh.childNodes);
  main.querySelectorAll(".drawing").forEach((d, i) => d.scrollTo(...(scrolls[i] ?? [0, 0])));
  links(focused)[focusedIndex]?.focus({ preventScroll: true });
}

async function refresh() {
  const slow = setTimeout(warn, SLOW_MS, "The server is slow to answer.");
  try {
    const response = await fetch(location.href, { signal: AbortSignal.timeout(GIVE_UP_MS) });
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    if (response.status === 401 || (response.ok && !page.body.dataset.refresh)) {
      location.reload(); // The sign-in has ended.
    } else if (response.ok) {
      setClock(page);
      show(page.querySelector("main"));
      tick();
      connection.hidden = true;
    } else {
      warn(`Not updating: ${page.querySelector("[role=alert] strong")?.textContent ?? `status ${response.status}`}.`);
    }
  } catch {
    warn("Connection lost.");
  } finally {
    clearTimeout(slow);
  }
}

// A hidden tab does not refresh, since each refresh makes the server fetch from the remote.
async function follow(interval) {
  for (;;) {
    await new Promise((resolve) => setTimeout(resolve, interval));
    if (!document.hidden) await refresh();
  }
}

setClock(document);
tick();
setInterval(tick, 1000);
if (document.body.dataset.refresh) follow(Number(document.body.dataset.refresh));
