const boxesOf = (form) => form.querySelectorAll("[name=picks]");

// Says at once that there are too many final picks, where the server would refuse the whole form.

document.addEventListener("change", ({ target }) => {
  const form = target.form;
  if (target.name !== "picks") return;
  const ticked = form.querySelectorAll("[name=picks]:checked").length;
  for (const box of boxesOf(form)) {
    box.setCustomValidity(box.checked && ticked > Number(form.dataset.mostPicks) ? form.dataset.tooMany : "");
  }
  target.reportValidity();
});

// A teammate may have saved other picks while this tab was out of sight. A file being chosen is left alone.
const isChoosing = () => Boolean(document.querySelector("[type=file]:focus, [type=file].filled"));
document.addEventListener("visibilitychange", () => {
  if (!document.hidden && !isChoosing()) htmx.trigger("#history", "revisited");
});

// A new list brings the team's saved picks. Unsaved ticks stay instead, with the picks that they replace,
// so that the server can tell if those have changed.
let unsaved;
document.addEventListener("htmx:beforeSwap", () => {
  const form = document.querySelector("[data-most-picks]");
  const isEdited = form && ("isEdited" in form.dataset || [...boxesOf(form)].some((box) => box.checked !== box.defaultChecked));
  unsaved = isEdited ? new FormData(form) : undefined;
});
document.addEventListener("htmx:afterSwap", () => {
  const form = document.querySelector("[data-most-picks]");
  if (!unsaved || !form) return;
  form.dataset.isEdited = "";
  form.elements.shown_picks.value = unsaved.get("shown_picks");
  for (const box of boxesOf(form)) box.checked = unsaved.getAll("picks").includes(box.value);
});

// A screen reader would say the same verdict again at each poll.
document.addEventListener("htmx:oobBeforeSwap", ({ detail }) => {
  if (detail.target.id !== "verdict") return;
  detail.shouldSwap = detail.fragment.textContent !== detail.target.textContent;
  // The score takes more room than the wait for it did.
  if (detail.shouldSwap && document.activeElement === detail.target) {
    requestAnimationFrame(() => detail.target.scrollIntoView({ block: "nearest" }));
  }
});
