const reference = document.getElementById("reference");

// Swagger UI fills each box of a form with a made-up value, such as a seed of 0, and sends the empty ones too.
function withBlankForms(response) {
  if (!response.url.endsWith(reference.dataset.document)) return response;
  const api = JSON.parse(response.text);
  for (const operation of Object.values(api.paths).flatMap(Object.values)) {
    const form = operation.requestBody?.content["multipart/form-data"];
    for (const field of Object.values(form?.schema.properties ?? {})) {
      if (field.default) field.description = `${field.description ?? ""} (By default ${field.default}.)`;
      delete field.default;
      field.example = field.type === "array" ? [] : "";
    }
  }
  response.text = JSON.stringify(api);
  return response;
}

function withoutEmptyFields(request) {
  if (request.body instanceof FormData) {
    for (const [name, value] of [...request.body]) if (value === "") request.body.delete(name);
  }
  return request;
}

// Swagger UI puts a link inside each operation's button, skips levels of heading, and leaves controls unnamed.
const plainPaths = ({ React }) => ({ components: { DeepLink: ({ text }) => React.createElement("span", null, text) } });
const LEVELS = { h3: 2, h4: 3, h5: 3 };
new MutationObserver(() => {
  for (const heading of reference.querySelectorAll("h3, h4, h5")) heading.ariaLevel = LEVELS[heading.localName];
  for (const code of reference.querySelectorAll("pre.microlight")) code.tabIndex = 0;
  for (const button of reference.querySelectorAll(".close-modal")) button.ariaLabel = "Close";
  for (const button of reference.querySelectorAll(".copy-to-clipboard button")) button.ariaLabel = "Copy";
  for (const field of reference.querySelectorAll(".parameters :is(input:not([type=checkbox]), select), textarea")) {
    field.ariaLabel ??= field.closest("tr")?.querySelector(".parameter__name")?.firstChild.textContent ?? "Text";
  }
}).observe(reference, { childList: true, subtree: true });

SwaggerUIBundle({
  domNode: reference,
  url: reference.dataset.document,
  validatorUrl: null, // by default it asks swagger.io for a badge
  plugins: [plainPaths],
  deepLinking: true,
  docExpansion: "none",
  defaultModelsExpandDepth: 0,
  filter: true,
  tagsSorter: "alpha",
  requestInterceptor: withoutEmptyFields,
  responseInterceptor: withBlankForms,
});
