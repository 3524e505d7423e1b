// The bar with deadline, quota and rank. It counts by the server's clock, as the viewer's may be wrong.
{
  const bar = () => document.getElementById("standing");
  const [arrival] = performance.getEntriesByType("navigation");
  const HOUR = 3600;
  const UNITS = [["day", 24 * HOUR], ["hour", HOUR], ["minute", 60], ["second", 1]];
  const sizes = new ResizeObserver(() => document.documentElement.style.setProperty("--bar", `${bar()?.offsetHeight ?? 0}px`));
  let shown, skew, lastTick, isStale, askedAt = -Infinity;

  function inWords(seconds) {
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
      skew = Date.parse(shown.dataset.now) + age - Date.now();
      sizes.disconnect();
      sizes.observe(shown);
      markStuck();
    } else if (Math.abs(Date.now() - lastTick) > 3000) isStale = true; // after sleep, or a change of clock
    lastTick = Date.now();
    const secondsUntil = (moment) => (Date.parse(moment) - skew - Date.now()) / 1000;
    for (const timer of shown.querySelectorAll("[data-countdown]")) {
      const seconds = secondsUntil(timer.dataset.countdown);
      timer.textContent = seconds > 0 ? timer.dataset.ahead.replace("{time}", inWords(seconds)) : timer.dataset.passed;
      timer.classList.toggle("soon", seconds < HOUR);
      if (seconds <= 0) isStale = true;
    }
    if (isStale || secondsUntil(shown.dataset.resets) <= 0) refresh();
  }

  const markStuck = () => bar()?.classList.toggle("stuck", scrollY > 0 && bar().getBoundingClientRect().top < 1);

  tick();
  setInterval(tick, 1000);
  document.addEventListener("htmx:afterSwap", tick);
  document.addEventListener("htmx:afterSettle", markStuck);
  addEventListener("scroll", markStuck, { passive: true });
  // Meanwhile the student may have submitted from a notebook.
  document.addEventListener("visibilitychange", () => (isStale = true));
}
