const meta = (name) => document.querySelector(`meta[name=${name}]`);
const frame = window.frameElement;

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
  const here = () => (location.pathname + location.search).slice(root.length);

  function goToNamedPlace() {
    const { hash, search } = parent.location;
    const place = (hash.match(/^#view=(\/.*)/) ?? search.match(/^\?view=(\/[\w/]*)/))?.[1];
    const target = new URL(root + place, location);
    const isElsewhere = place !== undefined && place !== here() && target.pathname.startsWith(`${root}/`);
    if (isElsewhere) location.replace(target);
    return isElsewhere;
  }

  function namePlace() {
    const address = new URL(parent.location);
    address.searchParams.delete("view");
    address.hash = location.href === frame.src ? "" : `view=${here()}`;
    parent.history.replaceState(parent.history.state, "", address);
  }

  const isFirstPage = !frame.dataset.visited;
  frame.dataset.visited = "yes";
  if (isFirstPage && goToNamedPlace()) return;
  parent.onhashchange = goToNamedPlace;
  addEventListener("pageshow", namePlace);
  addEventListener("change", namePlace);
}

// The frame may not navigate Airflow, but Airflow's router follows its own history.
function openAirflowsPagesInAirflow() {
  addEventListener("click", (event) => {
    const link = event.target.closest("a[data-airflow]");
    if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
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
  if (target.matches(".filters select") && lastInput !== "keydown") target.form.submit();
});
addEventListener("pageshow", () => document.querySelector(".filters")?.reset());

// A plot is one stop for the Tab key, and the arrow keys move between its runs.
addEventListener("keydown", (event) => {
  const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
  if (!step || !event.target.matches(".run")) return;
  const runs = [...event.target.parentElement.querySelectorAll(".run")];
  runs[runs.indexOf(event.target) + step]?.focus();
  event.preventDefault();
});
