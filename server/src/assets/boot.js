// Wakes the islands. It is a file because the content security policy allows no inline script.
const islands = document.querySelectorAll("leptos-island");
if (islands.length > 0) {
  const app = await import("./islands.js");
  await app.default({ module_or_path: new URL("islands.wasm", import.meta.url) });
  app.hydrate();
  for (const island of islands) {
    await app[island.dataset.component](island);
  }
}
document.documentElement.dataset.hydrated = "true";
