// Niceties only: every page works without them.
"use strict";

const announcer = document.getElementById("announcer");
let clearing;

function announce(text) {
  announcer.textContent = text;
  clearTimeout(clearing);
  clearing = setTimeout(() => (announcer.textContent = ""), 5000);
}

document.addEventListener("keydown", (event) => {
  const search = document.getElementById("search");
  const isTyping = event.target.closest("input, textarea, select");
  if (event.key === "/" && search && !isTyping && !event.ctrlKey && !event.metaKey && !event.altKey) {
    event.preventDefault();
    search.focus();
    search.select();
  }
});

document.addEventListener("click", async (event) => {
  const id = event.target.closest("[data-copy]");
  if (id && navigator.clipboard) {
    await navigator.clipboard.writeText(id.textContent);
    announce("Copied");
  }
});

document.addEventListener("submit", async (event) => {
  const form = event.target;
  if (form.ariaBusy) return event.preventDefault(); // a double click
  form.ariaBusy = "true";
  if (!("inPlace" in form.dataset)) return setTimeout(() => (form.ariaBusy = null), 3000);
  event.preventDefault();
  try {
    const body = new URLSearchParams(new FormData(form));
    const response = await fetch(form.action, { method: "POST", body, headers: { "X-Fragment": "1" } });
    if (!response.ok || response.redirected) return form.submit(); // the whole page will say why
    const holder = document.createElement("template");
    holder.innerHTML = await response.text();
    const row = holder.content.querySelector("[data-replaceable]");
    form.closest("[data-replaceable]").replaceWith(row);
    (row.querySelector("button") ?? row.querySelector("a")).focus();
    announce(holder.content.querySelector("template").content.textContent);
  } catch {
    form.ariaBusy = null;
    announce("The console is not answering. Try again.");
  }
});

// On a phone the menu is one row, which may be wider than the screen.
const current = document.querySelector(".menu [aria-current]");
if (current) current.parentElement.scrollLeft = current.offsetLeft - 80;
