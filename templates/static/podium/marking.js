// Keys for the marking screen. They press the form's own buttons, so moving on saves first.
{
  const form = document.getElementById("mark");
  let isUnsaved = "unsaved" in form.dataset;
  form.querySelector("[data-keys]").hidden = false;
  form.addEventListener("input", () => (isUnsaved = true));
  form.addEventListener("submit", () => (isUnsaved = false));
  addEventListener("beforeunload", (event) => isUnsaved && event.preventDefault());

  // A file's links open beside the screen, which keeps what was typed.
  document.addEventListener("click", ({ target }) => target.closest(".viewer a")?.setAttribute("target", "_blank"));

  document.addEventListener("keydown", (event) => {
    const isCommand = event.ctrlKey || event.metaKey;
    const isLetter = !isCommand && !event.altKey && !event.target.matches("textarea");
    if (isLetter && event.key === "m") {
      event.preventDefault();
      form.querySelector("[type=number]").focus();
    }
    const go = isCommand && event.key === "Enter" ? "next" : isLetter && { n: "next", p: "previous" }[event.key?.toLowerCase()];
    if (!go || event.repeat) return;
    event.preventDefault();
    form.querySelector(`[name=go][value=${go}]`).click();
  });
}
