// The upload form's progress, and what it says when the server says nothing. htmx does the sending.

const byId = (id) => document.getElementById(id);

function complain(textContent) {
  const notice = Object.assign(document.createElement("p"), { className: "notice error", role: "alert", textContent });
  byId("verdict").replaceChildren();
  byId("feedback").replaceChildren(notice);
  byId("feedback").focus();
}

function watch(form) {
  const { file } = form.elements;
  const words = form.dataset;
  const sending = byId("sending");
  const [progress, label] = sending.children;
  const on = (name, listener) => form.addEventListener(`htmx:${name}`, listener);

  function show(share) {
    if (share < 1) progress.value = share;
    else progress.removeAttribute("value");
    const percent = share.toLocaleString(document.documentElement.lang, { style: "percent" });
    label.textContent = share < 1 ? words.sending.replace("{share}", percent) : words.checking;
  }

  on("beforeRequest", (event) => {
    if (file.files[0]?.size > Number(words.mostBytes)) {
      event.preventDefault();
      return complain(words.tooLarge);
    }
    show(0);
    sending.hidden = false;
    event.detail.xhr.upload.addEventListener("progress", ({ loaded, total }) => show(loaded / total));
  });
  on("sendError", async () => {
    // A file that was mended after it was chosen can no longer be read.
    if (await file.files[0].slice(0, 1).arrayBuffer().catch(() => null)) return complain(words.lost);
    file.value = "";
    file.classList.remove("filled");
    complain(words.changed);
  });
  // Swap events fire on the target, which is inside the form.
  on("beforeSwap", ({ detail }) => {
    if (detail.xhr.status === 204) return;
    const page = new DOMParser().parseFromString(detail.serverResponse, "text/html");
    const isTheForm = Boolean(page.getElementById("feedback"));
    Object.assign(detail, { shouldSwap: isTheForm, isError: !isTheForm });
    if (!isTheForm) complain((detail.xhr.status < 500 && page.querySelector(".reason")?.textContent) || words.lost);
  });
  on("afterRequest", ({ detail }) => {
    sending.hidden = true;
    if (!detail.successful || detail.xhr.status === 204) return;
    const isTaken = !byId("feedback").children.length;
    if (isTaken) form.reset();
    const answer = byId(isTaken ? "verdict" : "feedback");
    answer.focus({ preventScroll: true });
    answer.scrollIntoView({ block: "nearest" });
  });
}

if (byId("upload")) watch(byId("upload"));

// A screen reader would say the same words again at each poll.
byId("verdict").addEventListener("htmx:oobBeforeSwap", ({ detail }) => {
  detail.shouldSwap = detail.fragment.textContent !== detail.target.textContent;
  // The score takes more room than the wait for it did.
  if (detail.shouldSwap && document.activeElement === detail.target) {
    requestAnimationFrame(() => detail.target.scrollIntoView({ block: "nearest" }));
  }
});
