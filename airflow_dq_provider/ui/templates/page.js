const meta = (name) => document.querySelector(`meta[name=${name}]`);
const frame = window.frameElement;
// With a key held down, the click or the arrow is meant for the browser: a new tab, or Back.
const isModified = (event) => event.ctrlKey || event.metaKey || event.shiftKey || event.altKey;
const clickedLink = (event, selector) => (isModified(event) ? null : event.target.closest(selector));

function followAirflowsTheme() {
  const airflow = frame.ownerDocument.documentElement;
  const follow = () => {
    document.documentElement.style.colorScheme = airflow.classList.contains("dark") ? "dark" : "light";
  };
  new MutationObserver(follow).observe(airflow, { attributeFilter: ["class"] });
  follow();
}

// Airflow's address names the frame but not the page in it, so its fragment keeps that for a reload.
// An alert's link names the page in the query.
function keepPlaceInAirflowsAddress() {
  const root = meta("root").content;
  const placeOf = ({ pathname, search }) => (pathname + search).slice(root.length);
  const isOurs = ({ origin, pathname }) => origin === location.origin && pathname.startsWith(`${root}/`);

  function goToNamedPlace() {
    const { hash, search } = parent.location;
    const place = (hash.match(/^#view=(\/.*)/) ?? search.match(/^\?view=(\/[\w/]*)/))?.[1];
    const target = new URL(root + place, location);
    const isElsewhere = place !== undefined && place !== placeOf(location) && isOurs(target);
    if (isElsewhere) location.replace(target);
    return isElsewhere;
  }

  function addressOf(page) {
    const address = new URL(parent.location);
    address.searchParams.delete("view");
    address.hash = `view=${placeOf(page)}`;
    return address;
  }

  function namePlace() {
    const needsNoName = location.href === frame.src && !parent.location.hash;
    if (!needsNoName) parent.history.replaceState(parent.history.state, "", addressOf(location));
  }

  // A frame's own history dies with it, at a reload or a visit to another of Airflow's pages. Airflow's lasts.
  function visit(page) {
    if (placeOf(page) !== placeOf(location)) {
      parent.history.replaceState(parent.history.state, "", addressOf(location));
      parent.history.pushState(parent.history.state, "", addressOf(page));
    }
    location.replace(page);
  }

  const isFirstPage = !frame.dataset.visited;
  frame.dataset.visited = "yes";
  if (isFirstPage && goToNamedPlace()) return;
  parent.onhashchange = goToNamedPlace;
  addEventListener("pageshow", namePlace);
  addEventListener("change", (event) => event.target.matches("#only") && namePlace());
  addEventListener("click", (event) => {
    const link = clickedLink(event, "a[href]");
    const page = link && new URL(link.getAttribute("href"), location);
    if (!page || !isOurs(page) || page.hash) return;
    event.preventDefault();
    visit(page);
  });
  addEventListener("submit", (event) => {
    if (event.target.method !== "get") return;
    event.preventDefault();
    const filled = [...new FormData(event.target)].filter(([, value]) => value);
    visit(new URL(`?${new URLSearchParams(filled)}`, event.target.action));
  });
}

// The frame may not navigate Airflow, but Airflow's router follows its own history.
function openAirflowsPagesInAirflow() {
  addEventListener("click", (event) => {
    const link = clickedLink(event, "a[data-airflow]");
    if (!link) return;
    event.preventDefault();
    parent.history.pushState(null, "", link.href);
    parent.dispatchEvent(new PopStateEvent("popstate"));
  });
}

function reloadWhenOutdated({ content, dataset }) {
  async function look() {
    const answer = document.hidden ? null : await fetch(dataset.url, { cache: "no-store" }).catch(() => null);
    if (answer?.ok && (await answer.text()) !== content) location.reload();
    else setTimeout(look, 3000);
  }
  setTimeout(look, 3000);
}

if (frame) {
  followAirflowsTheme();
  keepPlaceInAirflowsAddress();
  openAirflowsPagesInAirflow();
}
if (meta("version")) reloadWhenOutdated(meta("version"));

// A menu that is changed with the mouse filters at once. By keyboard each arrow would, so Search does it.
let lastInput;
for (const type of ["pointerdown", "keydown"]) addEventListener(type, () => (lastInput = type));
addEventListener("change", ({ target }) => {
  if (target.matches(".filters select") && lastInput !== "keydown") target.form.requestSubmit();
});
addEventListener("pageshow", () => document.querySelector(".filters")?.reset());

// A plot is one stop for the Tab key, and the arrow keys move between its runs.
addEventListener("keydown", (event) => {
  const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
  if (!step || isModified(event) || !event.target.matches(".run")) return;
  const runs = [...event.target.parentElement.querySelectorAll(".run")];
  runs[runs.indexOf(event.target) + step]?.focus();
  event.preventDefault();
});
