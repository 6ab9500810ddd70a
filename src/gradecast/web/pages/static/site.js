addEventListener("DOMContentLoaded", async () => {
  document.querySelectorAll("nav [aria-current]").forEach(here => {
    here.parentNode.scrollLeft = here.offsetLeft - here.parentNode.clientWidth / 2;
  });
  await Promise.all([...document.querySelectorAll("[data-chart]")].map(box => Plotly.newPlot(box, JSON.parse(box.dataset.chart))));
  document.body.dataset.charts = "ready";
});

function askFirst(event, element) {
  if (element?.dataset.ask && !confirm(element.dataset.ask)) event.preventDefault();
}

addEventListener("submit", event => askFirst(event, event.submitter));

addEventListener("click", event => {
  const {target} = event;
  if (target.matches("[data-print]")) print();
  if (target.matches("a[href^='#']")) document.getElementById(target.hash.slice(1))?.closest("details")?.setAttribute("open", "");
  if (target.matches("a")) askFirst(event, target);
});

addEventListener("change", ({target}) => {
  if (target.matches("[data-tick-all]")) target.form.querySelectorAll("[name=tick]").forEach(box => { box.checked = target.checked; });
  // A preview that no longer matches the choices must be made again before it can be confirmed.
  if (target.closest(".reread")) document.querySelectorAll(".confirm button").forEach(button => { button.disabled = true; });
});
