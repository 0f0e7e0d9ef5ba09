// The box that shows a pasted text cut, tagged and redacted.
import { json } from "./api.js";
import { $, afterTyping, element } from "./page.js";

export async function showSample() {
  const text = $("sample").value;
  $("results").hidden = !text;
  if (!text) return;
  const [cut, tagged, redacted] = await Promise.all(["segment", "tag", "redact"].map((job) => json(`/v1/${job}`, "POST", { text })));
  if (text !== $("sample").value) return;
  $("segments").replaceChildren(...cut.tokens.slice(0, 20000).filter((token) => token.trim()).map((token) => element("span", {}, token)));
  const characters = Array.from(text); // offsets count code points, and JavaScript's strings do not
  let at = 0;
  $("entities").replaceChildren();
  for (const entity of tagged.entities) {
    $("entities").append(characters.slice(at, entity.start).join(""), element("mark", {}, entity.text, element("small", {}, entity.type)));
    at = entity.end;
  }
  $("entities").append(characters.slice(at).join(""));
  $("redacted").textContent = redacted.text;
}

afterTyping($("sample"), showSample);
