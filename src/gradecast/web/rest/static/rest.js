addEventListener("DOMContentLoaded", () => {
  const box = document.querySelector("[data-openapi]");
  // Swagger would otherwise offer to have its maker's server validate the description.
  if (box) SwaggerUIBundle({domNode: box, url: box.dataset.openapi, validatorUrl: null});
});
