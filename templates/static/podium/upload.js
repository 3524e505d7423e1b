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
