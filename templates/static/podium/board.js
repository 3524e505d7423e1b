// Sorts, searches and pages the leaderboard in place. The address says what is wanted, and #board asks for that.

import { board, onBoard, refresh } from "./live.js";

const frame = document.getElementById("leaderboard");
const search = frame.querySelector("[type=search]");
let afterArrival = null;

function go(address, remember, then = null) {
  history[remember](null, "", address);
  afterArrival = then;
  refresh();
}

// Sticky rows can't be scrolled to, so this goes by a neighbour.
function showOwnRow() {
  const mine = document.getElementById("mine");
  (mine?.previousElementSibling ?? mine?.nextElementSibling)?.scrollIntoView({ block: "center" });
  mine?.querySelector("a").focus({ preventScroll: true });
}

function showTop() {
  board().scrollIntoView();
  board().focus({ preventScroll: true });
}

frame.addEventListener("click", (event) => {
  const link = event.target.closest("#board :is(thead, .paging) a");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  const keepTop = () => board().getBoundingClientRect().top < 0 && board().scrollIntoView();
  go(link.search || "?", "pushState", link.hash ? showOwnRow : link.closest("thead") ? keepTop : showTop);
});

function find() {
  const address = new URL(location);
  address.searchParams.delete("page");
  address.searchParams.set("q", search.value);
  if (!search.value) address.searchParams.delete("q");
  go(address, "replaceState");
}

let typing;
search.addEventListener("input", () => {
  clearTimeout(typing);
  typing = setTimeout(find, 200);
});
search.form.addEventListener("submit", (event) => {
  event.preventDefault();
  find();
});
addEventListener("popstate", () => {
  search.value = new URLSearchParams(location.search).get("q") ?? "";
  refresh();
});

let askedFor;
onBoard("configRequest", ({ detail }) => {
  const query = new URLSearchParams((askedFor = location.search));
  query.set("unless", new URL(detail.path, location).searchParams.get("unless"));
  detail.path = `${location.pathname}?${query}`;
});

let before;
onBoard("beforeSwap", (event) => {
  // The answer to an earlier wish. The present one waits in htmx's queue.
  if (askedFor !== location.search) return event.preventDefault();
  if (event.detail.xhr.status === 204) arrive();
  const focused = board().contains(document.activeElement) && document.activeElement;
  const box = board().querySelector(".scroll");
  before = { focused, top: scrollY, inner: [box?.scrollLeft, box?.scrollTop] };
});

onBoard("afterSwap", () => {
  fit();
  board().querySelector(".scroll")?.scrollTo(...before.inner);
  scrollTo(scrollX, before.top);
  // podium.js has found the focused link's successor, if there is one.
  if (before.focused && document.activeElement === document.body) {
    (before.focused.isConnected ? before.focused : board()).focus({ preventScroll: true });
  }
  const [said, found] = [document.getElementById("found"), board().querySelector("[data-found]")?.textContent ?? ""];
  if (said.textContent !== found) said.textContent = found;
  arrive();
});

function arrive() {
  afterArrival?.();
  afterArrival = null;
}

function fit() {
  const table = board().querySelector("table");
  if (!table) return;
  const fits = table.offsetWidth <= frame.offsetWidth;
  frame.classList.toggle("fits", fits);
  frame.classList.toggle("overflows", !fits);
  frame.style.setProperty("--heading-height", `${table.tHead.offsetHeight}px`);
}
fit();
addEventListener("resize", fit);
document.getElementById("all-columns").addEventListener("change", fit);
