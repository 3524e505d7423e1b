// Counts down in the bar with deadline, quota and rank, and on the projector. It goes by the server's clock,
// which judges the deadline: the viewer's may be wrong.
{
  const bar = () => document.querySelector("[data-now]");
  const [arrival] = performance.getEntriesByType("navigation");
  const HOUR = 3600;
  const UNITS = [["day", 24 * HOUR], ["hour", HOUR], ["minute", 60], ["second", 1]];
  const sizes = new ResizeObserver(() => document.documentElement.style.setProperty("--bar", `${bar()?.offsetHeight ?? 0}px`));
  let shown, skew, lastTick, isStale, askedAt = -Infinity;

  function inWords(seconds, isDigital) {
    if (isDigital && seconds < 24 * HOUR) return new Date(seconds * 1000).toISOString().slice(11, 19);
    const first = UNITS.findIndex(([, size]) => seconds >= size || size === 1);
    return UNITS.slice(first, first + (seconds < 240 * HOUR ? 2 : 1)).map(([unit, size], index) => {
      const amount = Math.floor((index ? seconds % UNITS[first][1] : seconds) / size);
      return amount.toLocaleString(document.documentElement.lang, { style: "unit", unit });
    }).join(" ");
  }

  // A failure is left unsaid: the bar goes on counting, and asks again a little later.
  async function refresh() {
    if (!shown.dataset.url || document.hidden || performance.now() - askedAt < 5000) return;
    askedAt = performance.now();
    const response = await fetch(shown.dataset.url, { cache: "no-store", redirect: "manual" }).catch(() => null);
    if (response?.status === 200) htmx.swap(bar(), await response.text(), { swapStyle: "outerHTML" });
    else if (response && response.status < 500) delete shown.dataset.url;
  }

  function tick() {
    if (!bar()) return;
    if (shown !== bar()) {
      const age = shown || !arrival ? 0 : performance.now() - arrival.responseStart;
      isStale = !shown && arrival?.type === "back_forward"; // the page may come from the browser's cache
      shown = bar();
      const told = Date.parse(shown.dataset.now) + age - Date.now();
      // Each answer takes its own time to arrive, which must not make the seconds stutter.
      if (!(Math.abs(told - skew) < 1000)) skew = told;
      sizes.disconnect();
      sizes.observe(shown);
      markStuck();
    } else if (Math.abs(Date.now() - lastTick) > 3000) isStale = true; // after sleep, or a change of clock
    lastTick = Date.now();
    const secondsUntil = (moment) => (Date.parse(moment) - skew - Date.now()) / 1000;
    for (const timer of shown.querySelectorAll("[data-countdown]")) {
      const seconds = secondsUntil(timer.dataset.countdown);
      timer.textContent = seconds > 0 ? timer.dataset.ahead.replace("{time}", inWords(seconds, "digital" in timer.dataset)) : timer.dataset.passed;
      timer.classList.toggle("soon", seconds < HOUR);
      if (seconds <= 0) isStale = true;
    }
    if (isStale || secondsUntil(shown.dataset.resets) <= 0) refresh();
  }

  const markStuck = () => bar()?.classList.toggle("stuck", scrollY > 0 && bar().getBoundingClientRect().top < 1);

  tick();
  setInterval(tick, 250);
  document.addEventListener("htmx:afterSwap", tick);
  document.addEventListener("htmx:afterSettle", markStuck);
  addEventListener("scroll", markStuck, { passive: true });
  // Meanwhile the student may have submitted from a notebook.
  document.addEventListener("visibilitychange", () => (isStale = true));
}
