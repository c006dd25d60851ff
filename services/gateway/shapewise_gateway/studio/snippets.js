// A call as the user would write it. Whatever they typed is quoted, so it stays one value.

import { address, hasKey } from "./api.js";
import { action, h, tabs } from "./dom.js";
import { suffixOf } from "./schema.js";

const quoted = (word) =>
  /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;

function curl(operation, values, type) {
  const [path, rest] = operation.locate(values);
  const fields = rest.map(([name, value]) =>
    value instanceof File
      ? `-F ${quoted(`${name}=@"${value.name.replace(/["\\]/g, "\\$&")}"`)}`
      : `--form-string ${quoted(`${name}=${value}`)}`,
  );
  return [
    `curl ${fields.length ? "" : "-X POST "}${quoted(address(path))}`,
    ...(hasKey() ? ['-H "Authorization: Bearer $SHAPEWISE_API_KEY"'] : []),
    ...fields,
    ...(type ? [`-H ${quoted(`Accept: ${type}`)} -o result${suffixOf(type)}`] : []),
  ].join(" \\\n  ");
}

function python(operation, values, type) {
  const text = (value) => JSON.stringify(value instanceof File ? value.name : value);
  const literal = (field, value) => {
    if (field.type === "boolean") return String(value) === "true" ? "True" : "False";
    return field.contentMediaType ? `json.loads(${text(value)})` : text(value);
  };
  const options = operation.fields.flatMap((field) => {
    const given = values.filter(([name]) => name === field.name).map(([, v]) => literal(field, v));
    if (!given.length || field.name === "batch") return [];
    const listed = field.repeated && !field.contentMediaType;
    return `${field.name}=${listed ? `[${given.join(", ")}]` : given[0]}`;
  });
  if (type) options.push(`accept=${text(type)}`);
  const batch = new Map(values).get("batch");
  const method = `client.${operation.group}.${operation.name}`.replaceAll("-", "_");
  const call = `${method}(${options.join(", ")})`;
  let use = type ? `${call}.save("result${suffixOf(type)}")` : `print(${call}.json())`;
  if (batch) use = `${method}.batch(${[text(batch), '"results/"', ...options].join(", ")})`;
  const modules = [use.includes("json.loads(") && "import json\n", hasKey() && "import os\n"];
  const key = hasKey() ? ', api_key=os.environ["SHAPEWISE_API_KEY"]' : "";
  return `${modules.filter(Boolean).join("")}from shapewise import Client

with Client(${text(address("/").replace(/\/$/, ""))}${key}) as client:
    ${use}
`;
}

export function snippets(operation, values) {
  const isJob = operation.job || new Map(values).has("batch");
  const type = isJob ? null : operation.renderings[0];
  const panel = (write) => () => {
    const code = h("pre", { tabindex: 0 }, write(operation, values, type));
    const copy = async () => {
      getSelection().selectAllChildren(code);
      // A page that is neither local nor on TLS has no clipboard.
      if (!navigator.clipboard) throw new Error("Press Ctrl+C to copy the selection.");
      await navigator.clipboard.writeText(code.textContent);
    };
    return [code, action("Copy", copy)];
  };
  return h("section", { class: "snippets" }, tabs({ curl: panel(curl), Python: panel(python) }));
}
