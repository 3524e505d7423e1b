// The countdown goes by the server's clock, which judges the deadline. A lectern's may be wrong.

import { onBoard } from "./live.js";

const DAY = 86_400_000;
const spell = (number, unit) => Math.floor(number).toLocaleString(document.documentElement.lang, { style: "unit", unit });
let timer, end;

function tick() {
  if (!timer) return;
  const left = Math.max(0, Math.ceil((end - Date.now()) / 1000) * 1000);
  const clock = new Date(left);
  timer.textContent = left < DAY ? clock.toISOString().slice(11, 19) : `${spell(left / DAY, "day")} ${spell(clock.getUTCHours(), "hour")}`;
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
