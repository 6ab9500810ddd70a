// A tick that did not reach the server must not look saved.
addEventListener("htmx:afterRequest", ({target, detail}) => {
  const warning = target.querySelector(".plan-sum .error");
  if (warning) warning.hidden = Boolean(detail.successful);
});

addEventListener("change", ({target}) => target.closest("#plan-choice")?.submit());
