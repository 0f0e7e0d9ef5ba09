// Building the page. Strings only ever become text nodes, so markup in a word stays text.
export const $ = (id) => document.getElementById(id);

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export function notify(message, isError = false) {
  Object.assign($("notice"), { textContent: message, className: isError ? "error" : "" });
}

// Wraps a handler so that its failure is shown, not lost.
export const reporting = (action) => async (...args) => {
  try {
    await action(...args);
  } catch (error) {
    notify(error.message, true);
  }
};

export function afterTyping(input, action) {
  let timer;
  input.addEventListener("input", () => {
    clearTimeout(timer);
    timer = setTimeout(reporting(action), 150);
  });
}
