// The countdown goes by the server's clock, which judges the deadline. A lectern's may be wrong.

import { onBoard } from "./live.js";

const DAY = 86_400_000;
const days = new Intl.NumberFormat(document.documentElement.lang, { style: "unit", unit: "day", unitDisplay: "long" });
let timer, end;

function tick() {
  if (!timer) return;
  const left = Math.max(0, Math.ceil((end - Date.now()) / 1000) * 1000);
  const clock = new Date(left).toISOString().slice(11, 19);
  timer.textContent = left < DAY ? clock : `${days.format(Math.floor(left / DAY))} ${clock.slice(0, 5)}`;
  timer.classList.toggle("down", left < 600_000);
}

function set() {
  timer = document.querySelector("[data-until]");
  const told = timer && Date.now() + Date.parse(timer.dataset.until) - Date.parse(timer.dataset.now);
  // Each answer takes its own time to arrive, which must not make the seconds stutter.
  if (!(Math.abs(told - end) < 1000)) end = told;
  tick();
}

set();
onBoard("afterSwap", set);
setInterval(tick, 250);
