// Inside Airflow, follow its theme switch. On its own, the page follows the system.
const airflow = window.frameElement?.ownerDocument.documentElement;
if (airflow) {
  const follow = () => {
    document.documentElement.style.colorScheme = airflow.classList.contains("dark") ? "dark" : "light";
  };
  new MutationObserver(follow).observe(airflow, { attributeFilter: ["class"] });
  follow();
}

// The menu above the rows narrows them to one check's.
document.addEventListener("change", ({ target: { value } }) => {
  for (const row of document.querySelectorAll(".records tbody tr")) {
    const checks = [...row.querySelectorAll("[data-check]")].map((failure) => failure.dataset.check);
    row.hidden = value !== "" && !checks.includes(value);
  }
});
