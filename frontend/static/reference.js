SwaggerUIBundle({
  url: "/openapi.json",
  dom_id: "#reference",
  supportedSubmitMethods: [], // The page is for reading.
  onComplete: () => document.getElementById(`operations-tag-${location.hash.slice(1)}`)?.scrollIntoView(),
});

// Swagger UI takes its dark colours from a class, not from `color-scheme`.
const root = document.documentElement;
const dark = matchMedia("(prefers-color-scheme: dark)");
const followTheme = () => root.classList.toggle("dark-mode", root.dataset.theme ? root.dataset.theme === "dark" : dark.matches);
dark.addEventListener("change", followTheme);
new MutationObserver(followTheme).observe(root, { attributeFilter: ["data-theme"] });
followTheme();
