// What the leaderboard and the projector share: #board asks every few seconds whether it has changed.

export const board = () => document.getElementById("board");
export const refresh = () => htmx.trigger(board(), "asked");

export function onBoard(name, listener) {
  document.addEventListener(`htmx:${name}`, (event) => event.target.id === "board" && listener(event));
}

// A new score changes the rank of every row below it, so a row is told by its team and score alone.
const rows = () => [...board().querySelectorAll("tbody tr")];
const signature = (row) => row.querySelector(".team").textContent + row.querySelector(".score").textContent;
let seen = { query: location.search, rows: new Set(rows().map(signature)) };

onBoard("afterSwap", () => {
  if (seen.query === location.search) {
    for (const row of rows()) row.classList.toggle("changed", !seen.rows.has(signature(row)));
  }
  seen = { query: location.search, rows: new Set(rows().map(signature)) };
});

const live = document.getElementById("live");
const isWatched = () => live.checked && !document.hidden;
live.parentElement.hidden = false;
live.addEventListener("change", () => isWatched() && refresh());
document.addEventListener("visibilitychange", () => isWatched() && refresh());
onBoard("configRequest", (event) => {
  if (!isWatched() && event.detail.triggeringEvent?.type !== "asked") event.preventDefault();
});

onBoard("afterRequest", ({ detail: { xhr } }) => {
  document.getElementById("stale").hidden = xhr.status >= 200 && xhr.status < 300;
});
