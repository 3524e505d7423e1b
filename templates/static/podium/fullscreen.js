// For every page that is projected.

const button = document.getElementById("full-screen");
button.hidden = !document.fullscreenEnabled;
button.addEventListener("click", () => (document.fullscreenElement ? document.exitFullscreen() : document.documentElement.requestFullscreen()));

// Space goes on, and must not press again whichever button the mouse last pressed.
document.querySelector(".controls").addEventListener("click", (event) => event.detail && event.target.blur());

// A browser gives up the lock whenever the page is hidden, and may refuse it to save the battery.
const stayAwake = () => navigator.wakeLock?.request().catch(() => {});
stayAwake();
document.addEventListener("visibilitychange", stayAwake);
