// Every view works without this. It adds the theme switch, results as you type, keys and the graph's highlights.
"use strict";

const root = document.documentElement;
if (localStorage.theme) root.dataset.theme = localStorage.theme;

function switchTheme() {
  const dark = root.dataset.theme ? root.dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  localStorage.theme = root.dataset.theme = dark ? "light" : "dark";
}

// The server renders the same address that the form would go to, so a reload shows what is on the screen.
function showAsTyped(form) {
  let timer, request;
  async function refresh() {
    request?.abort();
    request = new AbortController();
    const address = `${location.pathname}?${new URLSearchParams([...new FormData(form)].filter(([, value]) => value))}`;
    try {
      const response = await fetch(address, { signal: request.signal });
      const page = new DOMParser().parseFromString(await response.text(), "text/html");
      if (!page.getElementById("results")) return location.assign(address);
      for (const shown of document.querySelectorAll("[data-follows]")) shown.replaceWith(page.getElementById(shown.id));
      document.title = page.title;
      history.replaceState(null, "", address);
    } catch (error) {
      if (error.name !== "AbortError") location.assign(address);
    }
  }
  form.addEventListener("input", () => {
    clearTimeout(timer);
    timer = setTimeout(refresh, 120);
  });
}

function onKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  const focused = document.activeElement;
  const typing = focused.matches("input, textarea, select");
  const box = document.querySelector(".finder input");
  if (event.key === "/" && !typing) {
    event.preventDefault();
    return box ? box.select() : document.querySelector('.sidebar a[href*="/search"]')?.click();
  }
  const stops = [box, ...document.querySelectorAll("main .lead")].filter((stop) => stop?.checkVisibility());
  const place = stops.indexOf(focused);
  // The arrows are left to scroll the page, until the focus is in a list.
  const step = (place >= 0 && { ArrowDown: 1, ArrowUp: -1 }[event.key]) || (!typing && { j: 1, k: -1 }[event.key]);
  if (step && stops[place + step]) {
    event.preventDefault();
    stops[place + step].focus();
  }
}

function highlight(graph, number) {
  graph.classList.toggle("tracing", number !== undefined);
  for (const edge of graph.querySelectorAll(".edge")) {
    edge.classList.toggle("traced", edge.dataset.ends.split(" ").includes(number));
  }
}

addEventListener("keydown", onKey);
addEventListener("DOMContentLoaded", () => {
  document.getElementById("theme")?.addEventListener("click", switchTheme);
  document.querySelectorAll("form[data-live]").forEach(showAsTyped);
  for (const graph of document.querySelectorAll("svg.graph")) {
    for (const type of ["pointerover", "focusin"]) {
      graph.parentNode.addEventListener(type, (event) => highlight(graph, event.target.closest("[data-node]")?.dataset.node));
    }
  }
  // A row of tabs can be wider than the screen.
  for (const shown of document.querySelectorAll(".tabs > [aria-current]")) {
    const frame = shown.parentNode;
    const [inner, outer] = [shown, frame].map((element) => element.getBoundingClientRect());
    frame.scrollLeft = inner.left - outer.left + (inner.width - outer.width) / 2;
  }
});
