// The flow at a glance, downloads, and keeping the page current.
import { json, request } from "./api.js";
import { locale, say, translate } from "./language.js";
import { $, element, notify, reporting } from "./page.js";
import { showSample } from "./sample.js";
import { showWords } from "./words.js";

const FILES = { jieba: "dict.txt", userdict: "userdict.txt", ik: "ik.dic", tsv: "words.tsv", jsonl: "words.jsonl" };
let shown;

function ago(seconds) {
  const [size, unit] = [[86400, "day"], [3600, "hour"], [60, "minute"]].find(([least]) => seconds >= least) ?? [1, "second"];
  return new Intl.RelativeTimeFormat(locale).format(-Math.max(Math.floor(seconds / size), 0), unit);
}

async function showVersion(status) {
  const [ik, versions] = await Promise.all([json("/v1/ik-url"), json("/v1/versions"), showWords(), showSample()]);
  $("ik").textContent = `<entry key="remote_ext_dict">${ik.url.replaceAll("&", "&amp;")}</entry>`;
  $("versions").replaceChildren(...versions.reverse().map(({ version }) => element("option", { value: version }, `${say("version")} ${version}`)));
  $("versions").hidden = $("pin").hidden = !versions.length;
  $("unpin").hidden = status.pinned === null;
}

const showFlow = reporting(async () => {
  const status = await json("/v1/status");
  const count = (value) => value.toLocaleString(locale);
  const figures = {
    rate: count(Math.round(status.documents_per_second)),
    lag: count(Math.max(0, ...Object.values(status.lag))),
    window: count(status.window.characters),
    version: status.vocab_version + (status.pinned === null ? "" : ` (${say("pinnedTo")} ${status.pinned})`),
    age: status.vocab_age_seconds === null ? "–" : ago(status.vocab_age_seconds),
  };
  const tile = ([name, value]) => element("div", { className: "card" }, element("dt", {}, say(name)), element("dd", { id: `flow-${name}` }, value));
  $("flow").replaceChildren(...Object.entries(figures).map(tile));
  $("empty").hidden = status.window.characters > 0;
  const header = sessionStorage.getItem("token") ? ' -H "Authorization: Bearer $TOKEN"' : "";
  $("first-text").textContent = `curl${header} --data-binary @corpus.txt ${location.origin}/v1/text`;
  if (!status.discoverer_active) notify(say("noDiscoverer"), true);
  else if ($("notice").textContent === say("noDiscoverer") || shown === undefined) notify("");
  if (shown !== (shown = `${status.vocab_version} ${locale}`)) await showVersion(status);
});

const download = reporting(async (format) => {
  const href = URL.createObjectURL(await (await request(`/v1/vocab?format=${format}`)).blob());
  element("a", { href, download: FILES[format] }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60000);
});

$("downloads").append(...Object.keys(FILES).map((format) => element("button", { onclick: () => download(format) }, format)));
$("language").onclick = () => (translate(true), showFlow());
$("pin").onclick = reporting(() => json("/v1/pin", "PUT", { version: Number($("versions").value) }));
$("unpin").onclick = reporting(() => json("/v1/pin", "DELETE"));
$("copy").onclick = reporting(async () => {
  getSelection().selectAllChildren($("ik"));
  await (navigator.clipboard?.writeText($("ik").textContent) ?? document.execCommand("copy"));
  notify(say("copied"));
});
$("refresh").onclick = reporting(async () => {
  notify(say("refreshing"));
  notify(`${say("refreshed")} ${(await json("/v1/refresh", "POST")).vocab_version}`);
  await Promise.all([showFlow(), showWords()]);
});
$("sign-in").onsubmit = (event) => {
  event.preventDefault();
  sessionStorage.setItem("token", $("token").value.trim());
  showFlow();
};

translate();
showFlow();
setInterval(() => $("sign-in").hidden && showFlow(), 2000);
