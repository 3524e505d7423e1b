// Conveniences only: every form also works without this file.

const each = (selector, action) => document.querySelectorAll(selector).forEach(action);
const onEach = (type, selector, action) =>
  document.addEventListener(type, (event) => event.target.matches?.(selector) && action(event.target, event));

each("[data-guess-zone]", (select) => {
  const zone = Intl.DateTimeFormat().resolvedOptions().timeZone;
  if (!select.value && [...select.options].some((option) => option.value === zone)) select.value = zone;
});

// Browsers offer the clipboard only over HTTPS and on localhost.
htmx.onLoad(() => each("[data-copy]", (button) => (button.hidden = !navigator.clipboard)));
onEach("click", "[data-copy]", async (button) => {
  await navigator.clipboard.writeText(button.previousElementSibling.value);
  button.textContent = button.dataset.copy;
});

each("[data-back]", (button) => (button.hidden = history.length < 2));
onEach("click", "[data-back]", () => history.back());

// A slow form says that it is working, and can't be sent twice.
onEach("submit", "[data-busy]", (form, { submitter }) => {
  if (!submitter) return;
  const label = submitter.textContent;
  setTimeout(() => Object.assign(submitter, { textContent: form.dataset.busy, disabled: true }));
  addEventListener("pageshow", () => Object.assign(submitter, { textContent: label, disabled: false }));
});

// A field that is at fault is never left inside a closed fold, and the first gets the focus.
function unfold(field) {
  for (let fold = field; (fold = fold.parentElement.closest("details")); ) fold.open = true;
}
each("[aria-invalid=true]", unfold);
document.querySelector("[aria-invalid=true]")?.focus();
document.addEventListener("invalid", ({ target }) => unfold(target), true);

// htmx keeps the focus only on elements with an id. For the others, their successor is found here.
const CONTROLS = "a[href], button, input:not([type=hidden]), select, textarea, summary, [tabindex]";
const likeness = (control) => [control.tagName, control.name, control.getAttribute("href") ?? control.getAttribute("value")].join();
let lastFocus;
document.addEventListener("htmx:beforeSwap", () => {
  const control = document.activeElement;
  const place = (around) => [...around.querySelectorAll(CONTROLS)].filter((other) => likeness(other) === likeness(control));
  lastFocus = { control, place, paths: [] };
  for (let around = control; (around = around.parentElement?.closest("[id]")); ) {
    lastFocus.paths.push([around.id, place(around).indexOf(control)]);
  }
  lastFocus.scrolled = control.scrollLeft;
});
document.addEventListener("htmx:afterSwap", () => {
  if (!lastFocus || lastFocus.control.isConnected || document.activeElement !== document.body) return;
  for (const [id, index] of lastFocus.paths) {
    const around = document.getElementById(id);
    const successor = around && lastFocus.place(around)[index];
    if (!successor) continue;
    successor.focus({ preventScroll: true });
    successor.scrollLeft = lastFocus.scrolled;
    return;
  }
});

// Where a page asks for one file, it may be dropped anywhere.
const FILE_FIELDS = ".drop input[type=file]";
const markFilled = (field) => field.classList.toggle("filled", field.files.length > 0);
function fieldFor({ target, dataTransfer }) {
  if (!dataTransfer.types.includes("Files")) return undefined;
  const fields = [...document.querySelectorAll(FILE_FIELDS)].filter((field) => field.offsetParent && !field.closest("details:not([open])"));
  return fields.length === 1 && !target.matches?.("[type=file]:not(.drop *)") ? fields[0] : fields.find((field) => field === target);
}
document.addEventListener("dragover", (event) => {
  const field = fieldFor(event);
  each(FILE_FIELDS, (other) => other.classList.toggle("awaiting", other === field));
  if (field) event.preventDefault();
});
for (const type of ["dragleave", "drop"]) {
  document.addEventListener(type, () => each(FILE_FIELDS, (field) => field.classList.remove("awaiting")));
}
document.addEventListener("drop", (event) => {
  const field = fieldFor(event);
  if (!field) return;
  event.preventDefault();
  const taken = new DataTransfer();
  for (const file of [...event.dataTransfer.files].slice(0, field.multiple ? Infinity : 1)) taken.items.add(file);
  field.files = taken.files;
  field.focus();
  field.dispatchEvent(new Event("change", { bubbles: true }));
});
onEach("change", FILE_FIELDS, markFilled);
document.addEventListener("reset", () => setTimeout(() => each(FILE_FIELDS, markFilled)));
