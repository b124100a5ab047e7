// Follows links from `seeds`, one for each kind of page, without rendering them. It gives each
// page's address, its status, and its traits: its kind, and the parts and forms that it is made of.
async (seeds) => {
  // In `/teams/finance/settings` the second segment names a thing, and so does any number.
  const shape = (url) =>
    url.pathname.split("/").map((part, index) => (index == 2 || /^\d+$/.test(part) ? "*" : part)).join("/");
  // A tab is a kind of its own, and so is each parameter, but not each combination of them.
  const kinds = (url) => {
    const page = `${shape(url)}?${url.searchParams.get("tab") ?? ""}`;
    return [page, ...[...url.searchParams.keys()].filter((key) => key != "tab").map((key) => `${page}&${key}`)];
  };
  const waiting = seeds.map((seed) => new URL(seed, location));
  const seen = new Set(waiting.flatMap(kinds));
  const pages = [];
  for (const url of waiting) {
    const answer = await fetch(url);
    if (!answer.headers.get("content-type")?.startsWith("text/html")) continue;
    const page = new DOMParser().parseFromString(await answer.text(), "text/html");
    const own = (attribute, selector) =>
      [...page.querySelectorAll(selector)]
        .map((element) => new URL(element.getAttribute(attribute), answer.url))
        .filter((target) => target.origin == location.origin);
    for (const link of own("href", "a[href]")) {
      if (kinds(link).every((kind) => seen.has(kind))) continue;
      kinds(link).forEach((kind) => seen.add(kind));
      waiting.push(link);
    }
    const parts = [...page.querySelectorAll("main [class]")].map((part) => `${part.tagName}.${part.getAttribute("class")}`);
    const traits = [kinds(new URL(answer.url))[0], ...own("action", "form[action]").map(shape), ...parts];
    pages.push({ address: url.pathname + url.search, status: answer.status, traits: [...new Set(traits)] });
  }
  return pages;
}
