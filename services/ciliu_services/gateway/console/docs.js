// Shows the OpenAPI description without any outside script.
import { $, element } from "./page.js";

const api = await (await fetch("/openapi.json")).json();

function outline(schema = {}) {
  if (schema.$ref) return outline(api.components.schemas[schema.$ref.split("/").pop()]);
  if (schema.anyOf) return schema.anyOf.map(outline).join(" | ");
  if (schema.enum) return schema.enum.join(" | ");
  if (schema.type === "array") return `[${outline(schema.items || {})}]`;
  if (!schema.properties) return schema.type ?? "any";
  const field = ([name, inner]) => `${name}${schema.required?.includes(name) ? "" : "?"}: ${outline(inner)}`;
  return `{${Object.entries(schema.properties).map(field).join(", ")}}`;
}

const bodies = (content = {}) => Object.entries(content).map(([type, { schema }]) => `${type}  ${outline(schema)}`);

for (const [path, methods] of Object.entries(api.paths)) {
  for (const [method, route] of Object.entries(methods)) {
    const lines = [
      ...(route.parameters ?? []).map((p) => `${p.in} ${p.name}: ${outline(p.schema)}  ${p.description ?? ""}`),
      ...bodies(route.requestBody?.content).map((line) => `body ${line}`),
      ...Object.entries(route.responses).map(([code, r]) => `${code} ${code < 300 ? bodies(r.content).join("\n    ") : r.description}`),
    ];
    const title = element("h2", {}, `${method.toUpperCase()} ${path}`);
    $("routes").append(element("section", { className: "card" }, title, element("p", {}, route.description ?? ""), element("pre", {}, lines.join("\n"))));
  }
}
