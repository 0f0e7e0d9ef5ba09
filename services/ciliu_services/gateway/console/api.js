import { $ } from "./page.js";

export async function request(path, method = "GET", body = undefined) {
  const token = sessionStorage.getItem("token");
  const response = await fetch(path, {
    method,
    headers: token ? { Authorization: `Bearer ${token}` } : {},
    body: body === undefined || body instanceof Blob ? body : JSON.stringify(body),
  });
  const locked = response.status === 401 || response.status === 403;
  $("sign-in").hidden = !locked;
  document.querySelector("main").hidden = locked;
  if (!response.ok) throw new Error(locked && !token ? "" : (await response.json()).detail);
  return response;
}

export const json = async (...args) => (await request(...args)).json();
