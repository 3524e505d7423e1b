// Steps through the opening, each place from last to first, and the podium. The address keeps the step.

const byId = (id) => document.getElementById(id);
const places = [...document.querySelectorAll("#places .place")].reverse();
const buttons = [...document.querySelectorAll("#stepping button")];
const PODIUM = places.length + 1;
const TRAIL = 4;
const KEYS = { " ": 1, ArrowRight: 1, ArrowDown: 1, PageDown: 1, ArrowLeft: -1, ArrowUp: -1, PageUp: -1 };
let step = 0;

const onScreen = () => places.slice(Math.max(0, step - 1 - TRAIL), step);

function target({ dataset }) {
  if (dataset.by) return Math.max(0, Math.min(PODIUM, step + Number(dataset.by)));
  return Math.max(step, 1 + places.findIndex((place) => Number(place.dataset.rank) <= Number(dataset.top)));
}

// What is read out leaves out what is only drawn.
function words(element) {
  const copy = element.cloneNode(true);
  copy.querySelectorAll("[aria-hidden], .next, .step .moved").forEach((drawn) => drawn.remove());
  return [...copy.querySelectorAll("h2, li, p")].map((part) => part.textContent.replace(/\s+/g, " ").trim()).join(". ");
}

function show(next) {
  for (const place of onScreen()) Object.assign(place, { hidden: true, className: "place" });
  step = next;
  for (const place of onScreen()) place.hidden = false;
  const current = places[step - 1];
  current?.classList.add("current");
  byId("opening").hidden = step > 0;
  byId("places").hidden = !current;
  byId("finale").hidden = step < PODIUM;
  byId("said").textContent = step ? words(current ?? byId("finale")) : "";
  for (const button of buttons) button.setAttribute("aria-disabled", target(button) === step);
  location.replace(`#${step === PODIUM ? "podium" : step}`);
}

for (const button of buttons) button.addEventListener("click", () => show(target(button)));

document.addEventListener("keydown", (event) => {
  const isForControl = event.key === " " && event.target.closest("button, summary");
  if (isForControl || event.altKey || event.ctrlKey || event.metaKey) return;
  if (event.key === "Home") show(0);
  else if (event.key in KEYS) {
    event.preventDefault();
    // A key that is held down must not run past the winner.
    if (!event.repeat) show(target({ dataset: { by: event.shiftKey ? -1 : KEYS[event.key] } }));
  }
});

byId("stepping").hidden = false;
const kept = location.hash === "#podium" ? PODIUM : parseInt(location.hash.slice(1)) || 0;
show(Math.max(0, Math.min(PODIUM, kept)));
