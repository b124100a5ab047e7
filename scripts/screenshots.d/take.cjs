// node take.cjs URL FOLDER: pictures of a demo, as its consumer sees it.
const { chromium } = require("playwright-core");

const PICTURES = {
  proposal: "/proposals/2",
  contract: "/contracts/orders",
  home: "/home",
};

/**
 * @param {string} url
 * @param {string} folder
 */
async function take(url, folder) {
  const browser = await chromium.launch({ executablePath: process.env.COUNTERSIGN_TEST_BROWSER });
  try {
    const page = await browser.newPage({ viewport: { width: 1280, height: 860 } });
    await page.goto(`${url}/sign-in`);
    await page.click("button[value=consumer]");
    await page.waitForURL("**/home");
    for (const [name, path] of Object.entries(PICTURES)) {
      const answer = await page.goto(url + path);
      if (!answer?.ok()) throw new Error(`${path} answers ${answer?.status()}`);
      await page.locator("html[data-hydrated]").waitFor();
      await page.locator("header .demo").evaluate((banner) => banner.remove());
      await page.screenshot({ path: `${folder}/${name}.png` });
      console.log(`${folder}/${name}.png`);
    }
  } finally {
    await browser.close();
  }
}

take(process.argv[2], process.argv[3]);
