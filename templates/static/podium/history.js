// Says at once that there are too many final picks, where the server would refuse the whole form.

document.addEventListener("change", ({ target }) => {
  const form = target.form;
  if (target.name !== "picks") return;
  const ticked = form.querySelectorAll("[name=picks]:checked").length;
  for (const box of form.querySelectorAll("[name=picks]")) {
    box.setCustomValidity(box.checked && ticked > Number(form.dataset.mostPicks) ? form.dataset.tooMany : "");
  }
  target.reportValidity();
});
