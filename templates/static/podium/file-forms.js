// A browser forgets the chosen files when it loads a page. So a form with files is sent in the background,
// and if it comes back with faults, the files are put into the new form. The server keeps nothing.

const FILES = "input[data-sending]";
const create = (tag, properties) => Object.assign(document.createElement(tag), properties);

function offerRemoval() {
  for (const input of document.querySelectorAll(FILES)) {
    input.nextElementSibling.hidden = input.required || !input.files.length;
  }
}

function choose(input, files = new DataTransfer().files) {
  input.files = files;
  input.dispatchEvent(new Event("change", { bubbles: true }));
}

function tell(form, notice) {
  form.querySelector("[data-told]")?.remove();
  notice.dataset.told = "";
  form.append(notice);
  notice.scrollIntoView({ block: "nearest" });
}

function complain(form, textContent) {
  tell(form, create("p", { className: "notice error", role: "alert", textContent }));
}

function request(address, body, progress) {
  return new Promise((resolve) => {
    const xhr = new XMLHttpRequest();
    xhr.open(body ? "POST" : "GET", address);
    xhr.setRequestHeader("X-In-Background", "true");
    xhr.responseType = "document";
    xhr.upload.onprogress = ({ loaded, total }) => (progress.value = loaded / total);
    xhr.upload.onload = () => progress.removeAttribute("value");
    xhr.onloadend = () => resolve(xhr);
    xhr.send(body);
  });
}

// A form that leads back to its own page renews it in place, so that the outcome can take the focus.
async function go(address) {
  const next = new URL(address, location);
  const isHere = next.pathname + next.search === location.pathname + location.search;
  const page = isHere && (await request(next)).response;
  if (page && page.querySelector("main")) show(page, []);
  else if (isHere) location.reload();
  else location.assign(next);
}

function show(page, chosen) {
  const main = document.importNode(page.querySelector("main"), true);
  main.querySelectorAll("noscript").forEach((note) => note.remove());
  document.querySelector("main").replaceWith(main);
  document.title = page.title;
  htmx.process(main);
  for (const name of ["htmx:load", "htmx:afterSettle"]) htmx.trigger(main, name);
  for (const { id, files } of chosen) {
    const input = document.getElementById(id);
    if (input) choose(input, files);
  }
  const first = main.querySelector("[data-outcome]") ?? main.querySelector("[role=alert], [aria-invalid]") ?? main;
  if (first.tabIndex < 0) first.tabIndex = -1;
  first.focus();
}

async function send(form, submitter, chosen) {
  const words = chosen[0].dataset;
  const body = new FormData(form, submitter);
  const progress = create("progress", { value: 0, ariaLabel: words.sending });
  const status = create("p", { className: "actions", role: "status" });
  status.append(progress, form.dataset.busy ?? words.sending);
  tell(form, status);
  for (const input of chosen) {
    if (input.files[0].size > Number(words.maxBytes)) return complain(form, words.tooLarge);
    // A file that was mended since it was chosen can no longer be read.
    if (!(await input.files[0].slice(0, 1).arrayBuffer().catch(() => null))) {
      choose(input);
      return complain(form, input.dataset.changed);
    }
  }
  const answer = await request(form.action, body, progress);
  const page = answer.response;
  if (answer.status === 204) {
    addEventListener("pageshow", () => status.remove());
    go(answer.getResponseHeader("Location"));
  } else if (!page?.querySelector("main")) complain(form, form.dataset.lost ?? words.lost);
  else if (answer.status === 200 || page.getElementById(chosen[0].id)) show(page, chosen);
  else {
    const reasons = (page.querySelector("[role=alert]") ?? page).querySelectorAll("main p:not(.actions)");
    complain(form, [...reasons].map((reason) => reason.textContent).join(" "));
  }
}

document.addEventListener(
  "submit",
  (event) => {
    const form = event.target;
    const chosen = [...form.querySelectorAll(FILES)].filter((input) => input.files.length);
    if (!chosen.length) return;
    event.preventDefault();
    event.stopPropagation();
    if (!form.querySelector("[data-told] progress")) send(form, event.submitter, chosen);
  },
  { capture: true },
);

document.addEventListener("click", ({ target }) => {
  if (!target.matches(`${FILES} + button`)) return;
  const input = target.previousElementSibling;
  choose(input);
  input.focus();
});
document.addEventListener("change", offerRemoval);
addEventListener("pageshow", offerRemoval);
