// Keeps a page up to date in place, and says plainly when it cannot.
const [pause, patience] = [5000, 20000];  // milliseconds between two asks, and for an answer
const sign = document.getElementById("dead");
const search = document.querySelector("input[name=q]");
let version = sign.dataset.version, title = document.title, heardAt = new Date(), asks = 0, timer;

function show(page) {
  const open = new Set([...document.querySelectorAll("details[open]")].map(part => part.id));
  for (const part of page.querySelectorAll("details")) part.open = open.has(part.id);
  const [left, top] = [scrollX, scrollY];
  for (const part of page.querySelectorAll("[data-live]")) document.getElementById(part.id).replaceWith(part);
  scrollTo(left, top);
  [version, title] = [page.getElementById("dead").dataset.version, page.title];
}

function mark(isLive) {
  if (isLive) heardAt = new Date();
  sign.querySelector("time").textContent = heardAt.toLocaleString();
  sign.hidden = isLive;
  document.body.classList.toggle("dead", !isLive);
  document.title = isLive ? title : `NOT LIVE · ${title}`;
}

async function update() {
  const ask = ++asks;
  clearTimeout(timer);
  let text = null;
  try {
    const address = location.origin + location.pathname + location.search;  // with no password in it
    const answer = await fetch(address, {headers: {"If-None-Match": version}, signal: AbortSignal.timeout(patience)});
    if (answer.ok || answer.status === 304) text = await answer.text();
    if (text && ask === asks) show(new DOMParser().parseFromString(text, "text/html"));
  } catch {
    text = null;
  }
  if (ask !== asks) return;
  mark(text !== null);
  timer = setTimeout(update, pause);
}

function find(event) {
  event.preventDefault();
  history.replaceState(null, "", search.value ? `?q=${encodeURIComponent(search.value)}` : location.pathname);
  version = "";
  asks++;
  clearTimeout(timer);
  timer = setTimeout(update, 200);
}

search?.addEventListener("input", find);
search?.form.addEventListener("submit", find);
// A page that slept, or that Back brought out of the browser's store, is not live until it hears.
for (const waking of ["pageshow", "visibilitychange"]) addEventListener(waking, () => {
  if (new Date() - heardAt > pause + patience) mark(false);
  update();
});
