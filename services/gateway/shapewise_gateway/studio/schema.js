// The services and their operations, from the OpenAPI document. No page names an option.

import { address, get, send } from "./api.js";

const NOT_FOR_PEOPLE = ["application/json", "application/x-protobuf"];

const [openapi, { parts }] = await Promise.all([
  get("/openapi.json"),
  fetch(address("/readyz")).then((response) => response.json()),
]);

export const suffixOf = (type) => openapi["x-suffixes"][type];

class Operation {
  constructor(path, method, described) {
    const { name, job, pure, required } = described["x-shapewise"];
    Object.assign(this, { path, method: method.toUpperCase(), name, job, pure });
    this.group = described.tags[0];
    this.title = `${this.group} ${name}`;
    this.description = described.description;
    const form = described.requestBody?.content["multipart/form-data"].schema.properties ?? {};
    const parameters = described.parameters.filter((parameter) => parameter.in !== "header");
    const schemas = [
      ...parameters.map((each) => [each.name, each.schema]),
      ...Object.entries(form),
    ];
    const fields = schemas.map(([name, schema]) => ({
      ...(schema.items ?? schema),
      name,
      description: schema.description,
      repeated: schema.type === "array",
      required: required.includes(name),
      inPath: path.includes(`{${name}}`),
    }));
    this.fields = fields.filter((field) => field.name !== "accept");
    const offered = fields.find((field) => field.name === "accept")?.enum ?? [];
    this.renderings = offered.filter((type) => !NOT_FOR_PEOPLE.includes(type));
  }

  /** The path that some [name, value] pairs fill in, and the pairs that are left for the form. */
  locate(values) {
    const named = new Map(values);
    const path = this.path.replace(/{(\w+)}/g, (_, name) => encodeURIComponent(named.get(name)));
    return [path, values.filter(([name]) => !this.path.includes(`{${name}}`))];
  }

  call(values, request = {}) {
    const [path, rest] = this.locate(values);
    const body = new FormData();
    for (const [name, value] of rest) body.append(name, value);
    return send(path, { method: this.method, body: rest.length ? body : null, ...request });
  }
}

const posted = Object.entries(openapi.paths)
  .filter(([, methods]) => methods.post)
  .map(([path, methods]) => new Operation(path, "post", methods.post));

/** Those that this server runs. */
export const services = openapi.tags
  .filter((tag) => tag.name in parts)
  .map((tag) => ({ ...tag, operations: posted.filter((each) => each.group === tag.name) }));

export const operationNamed = (title) => posted.find((operation) => operation.title === title);
