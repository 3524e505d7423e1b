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

SwaggerUIBundle({
  domNode: reference,
  url: reference.dataset.document,
  validatorUrl: null, // by default it asks swagger.io for a badge
  deepLinking: true,
  docExpansion: "none",
  defaultModelsExpandDepth: 0,
  filter: true,
  tagsSorter: "alpha",
  requestInterceptor: withoutEmptyFields,
  responseInterceptor: withBlankForms,
});
