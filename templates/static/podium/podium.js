// Conveniences only: every form also works without this file.

const each = (selector, action) => document.querySelectorAll(selector).forEach(action);

function showCountdowns() {
  each("[data-countdown]", (element) => {
    const seconds = Math.floor((Date.parse(element.dataset.countdown) - Date.now()) / 1000);
    const [days, hours, minutes] = [seconds / 86400, (seconds / 3600) % 24, (seconds / 60) % 60].map(Math.floor);
    if (seconds < 0) element.textContent = "passed";
    else if (days) element.textContent = `in ${days} d ${hours} h`;
    else if (hours) element.textContent = `in ${hours} h ${minutes} min`;
    else element.textContent = `in ${minutes} min ${seconds % 60} s`;
  });
}
showCountdowns();
setInterval(showCountdowns, 1000);
document.addEventListener("htmx:afterSettle", showCountdowns);

each("[data-guess-zone]", (select) => {
  const zone = Intl.DateTimeFormat().resolvedOptions().timeZone;
  if (!select.value && [...select.options].some((option) => option.value === zone)) select.value = zone;
});

each("[data-copy]", (button) => {
  // Browsers offer the clipboard only over HTTPS and on localhost.
  button.hidden = !navigator.clipboard;
  button.addEventListener("click", async () => {
    await navigator.clipboard.writeText(button.previousElementSibling.value);
    button.textContent = "Copied";
  });
});

each("[data-back]", (button) => {
  button.hidden = history.length < 2;
  button.addEventListener("click", () => history.back());
});

// A slow form says that it is working, and can't be sent twice.
document.addEventListener("submit", ({ target, submitter }) => {
  if (!target.dataset.busy || !submitter) return;
  const label = submitter.textContent;
  setTimeout(() => Object.assign(submitter, { textContent: target.dataset.busy, disabled: true }));
  addEventListener("pageshow", () => Object.assign(submitter, { textContent: label, disabled: false }));
});

each("#upload", (form) => {
  const progress = form.querySelector("progress");
  const complain = (text) => {
    const notice = Object.assign(document.createElement("p"), { className: "notice error", textContent: text });
    document.getElementById("feedback").replaceChildren(notice);
  };
  const on = (name, listener) => form.addEventListener(`htmx:${name}`, listener);
  const AGAIN = "Press Submit again: if the file did arrive, the repeat costs no quota.";

  on("beforeRequest", (event) => {
    if (form.elements.file.files[0]?.size > Number(form.dataset.mostBytes)) {
      event.preventDefault();
      complain(form.dataset.tooLarge);
    } else Object.assign(progress, { value: 0, hidden: false });
  });
  on("xhr:progress", ({ detail }) => (progress.value = detail.total ? detail.loaded / detail.total : 0));
  on("sendError", () => complain(`The connection was lost, or the file has changed since you chose it. ${AGAIN}`));
  on("afterRequest", ({ detail }) => {
    progress.hidden = true;
    if (detail.successful && !document.getElementById("feedback").children.length) form.reset();
  });
  // Swap events fire on the target, which is inside the form.
  on("beforeSwap", ({ detail }) => {
    if (detail.xhr.status === 204) return;
    if (detail.serverResponse.includes('id="feedback"')) Object.assign(detail, { shouldSwap: true, isError: false });
    else {
      Object.assign(detail, { shouldSwap: false, isError: true });
      complain(detail.xhr.status >= 500 ? `The server had a fault. ${AGAIN}` : "The upload was not taken. Reload the page and try again.");
    }
  });
});
