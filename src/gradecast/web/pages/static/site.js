addEventListener("DOMContentLoaded", async () => {
  await Promise.all([...document.querySelectorAll("[data-chart]")].map(box => Plotly.newPlot(box, JSON.parse(box.dataset.chart))));
  document.body.dataset.charts = "ready";
});

addEventListener("submit", event => {
  const question = event.submitter?.dataset.ask;
  if (question && !confirm(question)) event.preventDefault();
});

addEventListener("click", ({target}) => {
  if (target.matches("[data-print]")) print();
});

addEventListener("change", ({target}) => {
  if (target.matches("[data-tick-all]")) target.form.querySelectorAll("[name=tick]").forEach(box => { box.checked = target.checked; });
  // A preview that no longer matches the choices must be made again before it can be confirmed.
  if (target.closest(".reread")) document.querySelectorAll(".confirm button").forEach(button => { button.disabled = true; });
});
